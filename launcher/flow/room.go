package flow

import (
	"cmp"
	"slices"
)

// This file decides whose page a server gets when it needs a new one.
//
// No server holds more than half of the pages. Once none is free, a server with less than an equal
// share takes the oldest page of the one that holds most, and any other reuses its own oldest.
// So a flood costs its own server first, and never takes another below an equal share.

func byAge(a, b page) int { return cmp.Compare(a.opened, b.opened) }

// nextPage returns the page that a server is to fill next, and false if there are more servers than pages.
func (m *memory) nextPage(server owner) (page, bool) {
	held := map[owner]pages{server: nil}
	var free, largest pages
	for i := range m.heads {
		p := m.page(i)
		if p.opened == 0 {
			free = append(free, p)
			continue
		}
		held[p.owner] = append(held[p.owner], p)
		if len(held[p.owner]) > len(largest) {
			largest = held[p.owner]
		}
	}
	own := held[server]
	equalShare := pageCount / len(held)
	switch {
	case len(free) > 0 && len(own) < mostPages:
		return free[0], true
	case len(own) < equalShare && len(own) < mostPages:
		return slices.MinFunc(largest, byAge), true
	case len(own) > 0:
		return slices.MinFunc(own, byAge), true
	}
	return page{}, false
}

// open empties a page, and gives it to a server. At every step a launcher could die, and leave the page sound.
func (m *memory) open(p page, server owner, private bool) {
	p.opened = 0
	if p.used > 0 {
		clear(p.slots[:])
	}
	*p.head = head{owner: server, private: private}
	m.opened++
	p.opened = m.opened
}
