package term

import (
	"fmt"
	"strings"
)

// Command returns the words as a line that a POSIX shell splits into the same words.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

func quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	if printable := Text(word) == word; printable {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return octal(word, ' ')
}

// octal quotes a word for a shell, with the bytes below least and beyond ASCII as numbers.
func octal(word string, least byte) string {
	var out strings.Builder
	for _, b := range []byte(word) {
		if b < least || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}
