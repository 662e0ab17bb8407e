package checks

import (
	"regexp"
	"regexp/syntax"
)

// pattern is a regular expression that can also be tried on text with holes.
type pattern struct {
	source  string
	regexp  *regexp.Regexp
	program *syntax.Prog
}

func compilePattern(source string, ignoreCase bool) (*pattern, error) {
	expression := source
	if ignoreCase {
		expression = "(?i)" + source
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := &pattern{source: source}
	if p.program, err = syntax.Compile(tree.Simplify()); err != nil {
		return nil, err
	}
	p.regexp, err = regexp.Compile(expression)
	return p, err
}

func (p *pattern) find(t text) answer {
	switch {
	case !t.hasHoles():
		if p.regexp.MatchString(t.whole) {
			return yes
		}
	case p.simulate(t, false):
		return yes
	case p.simulate(t, true):
		return maybe
	}
	return no
}

// Stand-ins for the characters beside a position.
const (
	edge    rune = -1
	unknown rune = -2
)

// simulation runs the pattern's automaton, which the regexp package cannot do across a hole. A hopeful one matches if
// some filling of the holes may; the other only if all must.
type simulation struct {
	program *syntax.Prog
	hopeful bool
	// threads wait at the current position, and next at the one after it.
	threads, next []uint32
	// visited holds, for each instruction, the last step that came by.
	visited  []int
	step     int
	previous rune
	matched  bool
}

func (p *pattern) simulate(t text, hopeful bool) bool {
	s := simulation{program: p.program, hopeful: hopeful, visited: make([]int, len(p.program.Inst)), previous: edge}
	for i, stretch := range t.kept {
		if i > 0 {
			s.crossHole()
		}
		for _, r := range stretch {
			if s.advance(r); s.matched {
				return true
			}
		}
	}
	s.advance(edge)
	return s.matched
}

// crossHole gathers the threads that one or more unknown characters can lead to.
func (s *simulation) crossHole() {
	var gathered []uint32
	known := map[uint32]bool{}
	for first := true; first || len(s.threads) > 0; first = false {
		s.advance(unknown)
		if first {
			// A match may also begin inside the hole.
			s.threads = append(s.threads, uint32(s.program.Start))
		}
		fresh := s.threads[:0]
		for _, thread := range s.threads {
			if !known[thread] {
				known[thread] = true
				fresh = append(fresh, thread)
			}
		}
		s.threads, gathered = fresh, append(gathered, fresh...)
	}
	s.threads = gathered
}

func (s *simulation) advance(r rune) {
	s.step++
	s.next = s.next[:0]
	for pending := append(s.threads, uint32(s.program.Start)); len(pending) > 0; { //nolint:gocritic // The threads are used up.
		at := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; s.visited[at] == s.step {
			continue
		}
		s.visited[at] = s.step
		switch inst := &s.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			s.matched = true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if s.holds(syntax.EmptyOp(inst.Arg), r) {
				pending = append(pending, inst.Out)
			}
		default:
			if (r == unknown && s.hopeful) || (r >= 0 && inst.MatchRune(r)) {
				s.next = append(s.next, inst.Out)
			}
		}
	}
	s.threads, s.next, s.previous = s.next, s.threads, r
}

// holds tests an assertion such as ^ or \b, which may look at an unknown character.
func (s *simulation) holds(assertion syntax.EmptyOp, r rune) bool {
	for _, before := range candidates(s.previous) {
		for _, after := range candidates(r) {
			if met := assertion&^syntax.EmptyOpContext(before, after) == 0; met == s.hopeful {
				return met
			}
		}
	}
	return !s.hopeful
}

// candidates gives one character of each class that assertions tell apart.
func candidates(r rune) []rune {
	if r == unknown {
		return []rune{'a', ' ', '\n'}
	}
	return []rune{r}
}
