package words

// Shorten leaves the middle out of a name that has more than so many letters.
func Shorten(name string, most int) string {
	const gap = "..."
	letters := []rune(name)
	if len(letters) <= most {
		return name
	}
	return string(letters[:most*2/3]) + gap + string(letters[len(letters)-most/3+len(gap):])
}
