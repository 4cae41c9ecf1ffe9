package words_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/analysis/words"
	_ "github.com/weft/weft/internal/seeded"
)

const launch = "Kokkos::Impl::ParallelFor<Heat<double, 3>, Kokkos::RangePolicy<Kokkos::OpenMP, Sweep>, Kokkos::OpenMP>::execute(long, long)"

func TestANameLosesWhatSaysLeastFirst(t *testing.T) {
	for _, want := range []string{
		launch,
		"Kokkos::Impl::ParallelFor<Heat<...>, Kokkos::RangePolicy<...>, Kokkos::OpenMP>::execute(long, long)",
		"Kokkos::Impl::ParallelFor<Heat<...>, ...>::execute(long, long)",
		"Kokkos::Impl::ParallelFor<...>::execute(long, long)",
		"Kokkos::Impl::ParallelFor<...>::execute(...)",
		"Kokkos::...::ParallelFor<...>::execute(...)",
	} {
		assert.Equal(t, want, words.Shorten(launch, len(want)))
	}
}

func TestOnlyListsAreTakenForLists(t *testing.T) {
	for name, want := range map[string]string{
		"Mesh<unsigned long long, double>::operator<<(Cell const&)": "Mesh<...>::operator<<(Cell const&)",
		"Mesh<unsigned long long, double>::operator()(Cell const&)": "Mesh<...>::operator()(Cell const&)",
		"Mesh<decltype(cells->size), double>::operator>(Cell&&)":    "Mesh<...>::operator>(Cell&&)",
		"server.(*Handler).ServeEveryRequestThatComesIn":            "server.(*Handler).Serv...tComesIn",
		"rows < 1000 and columns > 20 (the small ones)":             "rows < 1000 and column...ll ones)",
		"étape " + strings.Repeat("é", 50):                          "étape " + strings.Repeat("é", 16) + "..." + strings.Repeat("é", 8),
	} {
		assert.Equal(t, want, words.Shorten(name, max(33, len(want)*min(1, strings.Count(want, "<...>")))))
	}
}

func TestNamesThatWouldLookAlikeKeepWhatDiffers(t *testing.T) {
	other := strings.Replace(launch, "Sweep", "Halo", 1)
	names := words.NewNames([]string{launch, other, launch, "main"}, 60)
	assert.Equal(t, "Kokkos::Impl::ParallelFor<...Sweep...>::execute(long, long)", names.Short(launch))
	assert.Equal(t, "Kokkos::Impl::ParallelFor<...Halo...>::execute(long, long)", names.Short(other))
	assert.Equal(t, "main calls "+names.Short(other)+" at a.c:1", names.In("main calls "+other+" at a.c:1"))
}

func TestShortNamesFitAndStayApart(t *testing.T) {
	piece := rapid.SampledFrom([]string{"<", ">", "(", ")", "::", ", ", "a", "b", "...", "é", "operator", "Functor", "long_enough_to_hide"})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 30), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		start, end, most := text.Draw(t, "start"), text.Draw(t, "end"), rapid.IntRange(12, 80).Draw(t, "most")
		var all []string
		for _, middle := range rapid.SliceOfNDistinct(text, 1, 6, rapid.ID).Draw(t, "middles") {
			all = append(all, start+middle+end)
		}
		names, seen := words.NewNames(all, most), make(map[string]bool)
		for _, name := range all {
			require.LessOrEqual(t, utf8.RuneCountInString(words.Shorten(name, most)), most)
			require.False(t, seen[names.Short(name)], names.Short(name))
			seen[names.Short(name)] = true
		}
	})
}
