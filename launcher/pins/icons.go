package pins

import (
	"regexp"
)

// inlineImage matches a picture in a URL. The type is from a closed list, so that it can hold no words.
const inlineImage = `^data:image/(png|jpeg|jpg|gif|webp|svg\+xml|x-icon);base64,[A-Za-z0-9+/]*=*$`

// inlineIcons returns the addresses of a definition's icons that are nothing but a picture.
// The client draws them, and no model reads them.
func inlineIcons(definition *value) (sources []*value) {
	icons := definition.get("icons").each('[')
	if len(icons) == 0 {
		return nil
	}
	picture := regexp.MustCompile(inlineImage)
	for _, icon := range icons {
		if source := icon.get("src"); picture.MatchString(source.text()) {
			sources = append(sources, source)
		}
	}
	return sources
}

// sizeWithoutIcons is how much of a definition there is to read.
func sizeWithoutIcons(text string) int {
	size := len(text)
	for _, source := range inlineIcons(parse(text)) {
		size -= len(source.literal)
	}
	return size
}
