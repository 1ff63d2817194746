package schema

import (
	"encoding/binary"
	"hash/maphash"
	"maps"
	"math/big"
	"reflect"
	"slices"
)

// compareItems estimates uniqueItems. The library compares each pair of items that hash alike, and its hash
// runs neighbours together, so that ["ab","c"] meets ["a","bc"]: a server can make a whole list of such items.
func (e *estimate) compareItems(items list) {
	seed := maphash.MakeSeed()
	alike := map[uint64][]value{}
	var run []byte
	for _, item := range items {
		steps := 1 + sizeOf(item)/32
		if !e.budget.spend(steps) {
			return
		}
		run = runTogether(run[:0], item)
		hash := maphash.Bytes(seed, run)
		for _, earlier := range alike[hash] {
			if !e.budget.spend(steps) || reflect.DeepEqual(item, earlier) { // the library stops there too
				return
			}
		}
		alike[hash] = append(alike[hash], item)
	}
}

// runTogether appends the bytes that the library hashes for a value.
func runTogether(run []byte, v value) []byte {
	switch v := v.(type) {
	case object:
		run = binary.BigEndian.AppendUint64(run, uint64(len(v)))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			run = runTogether(append(run, name...), v[name])
		}
		return run
	case list:
		run = binary.BigEndian.AppendUint64(run, uint64(len(v)))
		for _, item := range v {
			run = runTogether(run, item)
		}
		return run
	case text:
		return append(run, v...)
	case int64:
		return appendFraction(run, new(big.Rat).SetInt64(v))
	case uint64:
		return appendFraction(run, new(big.Rat).SetUint64(v))
	case float64:
		return appendFraction(run, new(big.Rat).SetFloat64(v))
	}
	if v == true {
		return append(run, 1)
	}
	return append(run, 0)
}

func appendFraction(run []byte, fraction *big.Rat) []byte {
	run = binary.BigEndian.AppendUint64(run, uint64(fraction.Sign()+1))
	return append(append(run, fraction.Num().Bytes()...), fraction.Denom().Bytes()...)
}
