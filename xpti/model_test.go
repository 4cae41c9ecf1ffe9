package xpti_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/weft/weft/internal/seeded"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

var (
	someName = rapid.SampledFrom([]string{"a", "b", "c"})
	someType = rapid.SampledFrom([]stream.Type{stream.Signal, stream.TaskBegin, stream.TaskEnd})
)

// modelSubscriber has what it heard beside what the model says that it should have.
type modelSubscriber struct {
	options      subscriber.Options
	subscription *subscriber.Subscription
	detached     bool
	got, want    []string
}

func (m *modelSubscriber) Notify(n stream.Notification) {
	m.got = append(m.got, n.Stream().Name()+n.Type().String())
}
func (m *modelSubscriber) StreamInit(s *stream.Stream)   { m.got = append(m.got, s.Name()+"init") }
func (m *modelSubscriber) StreamFinish(s *stream.Stream) { m.got = append(m.got, s.Name()+"finish") }

func admits[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}

type modelStream struct {
	*stream.Stream
	registered, live, off bool
	offTypes              map[stream.Type]bool
}

func TestStreamsAndSubscribersFollowAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, on := xpti.New(), true
		var streams []*modelStream
		var subscribers []*modelSubscriber
		tell := func(s *modelStream, news string, typ stream.Type) (anyone bool) {
			for _, m := range subscribers {
				if !m.detached && admits(m.options.Streams, s.Name()) && (typ == 0 || admits(m.options.Types, typ)) {
					m.want, anyone = append(m.want, s.Name()+news), true
				}
			}
			return anyone
		}
		pick := func(t *rapid.T) *modelStream {
			if len(streams) == 0 {
				t.Skip()
			}
			return rapid.SampledFrom(streams).Draw(t, "stream")
		}
		finish := func(s *modelStream) {
			if s.live {
				tell(s, "finish", 0)
			}
			s.live = false
		}
		t.Repeat(map[string]func(*rapid.T){
			"register": func(t *rapid.T) {
				s := stream.Must(f.Streams().Register(someName.Draw(t, "name")))
				i := slices.IndexFunc(streams, func(m *modelStream) bool { return m.Name() == s.Name() })
				if i < 0 {
					i, streams = len(streams), append(streams, &modelStream{Stream: s, offTypes: map[stream.Type]bool{}})
				}
				require.Same(t, streams[i].Stream, s)
				streams[i].registered = true
			},
			"unregister": func(t *rapid.T) {
				s := pick(t)
				require.Equal(t, s.registered, f.Streams().Unregister(s.Name()) == nil)
				finish(s)
				s.registered = false
			},
			"init": func(t *rapid.T) {
				s := pick(t)
				if s.Init("1"); s.registered && !s.live {
					s.live = true
					tell(s, "init", 0)
				}
			},
			"finish": func(t *rapid.T) {
				s := pick(t)
				s.Finish()
				finish(s)
			},
			"switch": func(t *rapid.T) {
				switch s, to, typ := pick(t), rapid.IntRange(0, 2).Draw(t, "on") > 0, someType.Draw(t, "type"); rapid.IntRange(0, 2).Draw(t, "which") {
				case 0:
					f.Streams().SetEnabled(to)
					on = to
				case 1:
					s.SetEnabled(to)
					s.off = !to
				default:
					s.SetEnabled(to, typ)
					s.offTypes[typ&^1] = !to
				}
			},
			"attach": func(t *rapid.T) {
				m := &modelSubscriber{options: subscriber.Options{
					Streams: rapid.SliceOfN(someName, 0, 2).Draw(t, "streams"), Types: rapid.SliceOfN(someType, 0, 2).Draw(t, "types"),
				}}
				m.subscription, subscribers = f.Subscribe(m, m.options), append(subscribers, m)
				for _, s := range streams {
					if s.live && admits(m.options.Streams, s.Name()) {
						m.want = append(m.want, s.Name()+"init")
					}
				}
			},
			"detach": func(t *rapid.T) {
				if len(subscribers) > 0 {
					m := rapid.SampledFrom(subscribers).Draw(t, "subscriber")
					m.subscription.Detach()
					m.detached = true
				}
			},
			"notify": func(t *rapid.T) {
				s, typ := pick(t), someType.Draw(t, "type")
				s.Point(stream.Origin{Type: typ}).Notify(0, 0)
				heard := on && s.registered && !s.off && !s.offTypes[typ&^1] && tell(s, typ.String(), typ)
				require.Equal(t, heard, s.EnabledFor(typ))
			},
			"": func(t *rapid.T) {
				for _, m := range subscribers {
					require.Equal(t, m.want, m.got)
				}
				for _, s := range streams {
					_, found := f.Streams().Lookup(s.Name())
					require.Equal(t, s.registered, found)
				}
			},
		})
	})
}

func TestEventsFollowAModel(t *testing.T) {
	type modelEvent struct {
		xpti.Event
		released bool
		attrs    map[metadata.Key]metadata.Value
	}
	rapid.Check(t, func(t *rapid.T) {
		f, visits := xpti.New(), make(map[string]uint64)
		events := []*modelEvent{{released: true}}
		t.Repeat(map[string]func(*rapid.T){
			"make": func(t *rapid.T) {
				name := someName.Draw(t, "name")
				e := stream.Must(f.MakeEvent(payload.Payload{Name: name}, stream.KindAsync, stream.Active))
				visits[name]++
				require.Equal(t, visits[name], e.Instance())
				require.False(t, slices.ContainsFunc(events, func(m *modelEvent) bool { return m.ID() == e.ID() }))
				events = append(events, &modelEvent{Event: e, attrs: map[metadata.Key]metadata.Value{}})
			},
			"release": func(t *rapid.T) {
				m := rapid.SampledFrom(events).Draw(t, "event")
				m.Release()
				m.released, m.attrs = true, nil
			},
			"set": func(t *rapid.T) {
				m, attr := rapid.SampledFrom(events).Draw(t, "event"), metadata.NewKey(someName.Draw(t, "key")).Int(rapid.Int64().Draw(t, "n"))
				if m.Set(attr); !m.released {
					m.attrs[attr.Key] = attr.Value
				}
			},
			"": func(t *rapid.T) {
				for _, m := range events {
					found, ok := f.LookupEvent(m.ID())
					require.True(t, ok != m.released && (!ok || found == m.Event))
					attrs := make(map[metadata.Key]metadata.Value)
					for _, attr := range m.Attrs() {
						attrs[attr.Key] = attr.Value
					}
					require.True(t, maps.Equal(m.attrs, attrs) && len(attrs) == len(m.Attrs()))
				}
			},
		})
	})
}

func TestTablesFollowAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, vendor := xpti.New(), stream.Must(stream.NewVendor("model"))
		var texts []string
		payloads, kinds := make(map[payload.Payload]*payload.Interned), make(map[stream.Kind]string)
		for _, text := range rapid.SliceOf(rapid.StringMatching(`[ab]{0,3}`)).Draw(t, "texts") {
			if !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
			id, object := stream.Must(f.Strings().Intern(text)), stream.Must(f.Objects().Intern(metadata.StringValue(text)))
			require.Equal(t, []int{slices.Index(texts, text) + 1, int(id)}, []int{int(id), int(object)})
			back, _ := f.Strings().Lookup(id)
			require.Equal(t, text, back)

			split := rapid.IntRange(0, len(text)).Draw(t, "split")
			p := payload.Payload{Name: text[:split], Stack: text[split:], Line: 1}
			interned := stream.Must(f.Payloads().Intern(p))
			if payloads[p] == nil {
				payloads[p] = interned
			}
			require.True(t, payloads[p] == interned && interned.Payload() == p)

			kinds[stream.Must(vendor.Kind("k"+text))] = "k" + text
		}
		require.Len(t, kinds, len(texts))
		for kind, name := range kinds {
			require.Equal(t, name, kind.String())
		}
	})
}
