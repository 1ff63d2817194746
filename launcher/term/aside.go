package term

import "bytes"

// An Aside is a screen whose text is kept for later: for work that runs beside other work, or for a pager.
// Nobody answers a question on it.
type Aside struct {
	*Screen
	text bytes.Buffer
}

// Aside returns an empty one that wraps and colours as s does.
func (s *Screen) Aside() *Aside {
	a := &Aside{}
	a.Screen = &Screen{out: &a.text, columns: s.columns, colour: s.colour}
	return a
}

// Empty reports whether nothing was printed on it.
func (a *Aside) Empty() bool { return a.text.Len() == 0 }

// Append prints what was kept aside.
func (s *Screen) Append(a *Aside) { _, _ = s.out.Write(a.text.Bytes()) } // there is nowhere else to say it
