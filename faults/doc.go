// Package faults tests the built programs through kills, restarts, a full disk
// and several servers at once, on both engines.
//
// Its tests run in a short form with all others; `make faults` runs them in full.
package faults
