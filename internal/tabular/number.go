package tabular

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"hearsay/annotation"
)

// ParsedNumber is the result of [ParseNumber].
type ParsedNumber struct {
	Value         float64
	decimal       byte    // the decimal mark, if the text determines it, or 0
	ambiguousMark byte    // a mark that may be decimal or thousands, as in 1,234; Value reads it as decimal
	groupedValue  float64 // the value if ambiguousMark is a thousands separator
	hasAffix      bool    // the text had a currency sign, or a suffix such as K or %
}

// Number returns the cell as a number, or NaN if [IsMissing] is true for it. It accepts decimal commas, thousands
// separators, currency signs, negatives in parentheses, and the suffixes K, M, B, T and %.
func (c *Column) Number() (float64, error) {
	if value, hasPoint, ok := parsePlainDecimal(c.getRawCell()); ok {
		if hasPoint {
			c.decimal = '.'
		}
		return value, nil
	}
	text := c.Text()
	if text == "" {
		return math.NaN(), nil
	}
	n, ok := ParseNumber(text)
	switch {
	case !ok && IsMissing(text):
		return math.NaN(), nil
	case !ok:
		return 0, c.Errorf("is not a number")
	case n.decimal != 0:
		c.decimal = n.decimal
	case n.ambiguousMark != 0:
		mark := c.resolveDecimalMark(n.ambiguousMark)
		if mark == 0 {
			return 0, annotation.WithHints(c.Errorf("may be %v or %v", n.Value, n.groupedValue),
				annotation.FieldHint("set the decimal mark", "decimal", ".", ","))
		}
		if mark != n.ambiguousMark {
			return n.groupedValue, nil
		}
	}
	return n.Value, nil
}

// parsePlainDecimal is a fast path of [ParseNumber] for an unambiguous number of the form -123.45.
func parsePlainDecimal(s string) (value float64, hasPoint, ok bool) {
	const maxExactDigits = 15 // the mantissa and the power of ten are then exact, so their quotient is correctly rounded
	digits := strings.TrimPrefix(s, "-")
	mantissa, point := int64(0), -1
	for i := range len(digits) {
		switch b := digits[i]; {
		case isDigit(b):
			mantissa = 10*mantissa + int64(b-'0')
		case b != '.' || point >= 0 || i == 0:
			return 0, false, false
		default:
			point = i
		}
	}
	hasPoint = point >= 0
	if digits == "" || len(digits) > 2*maxExactDigits || hasPoint && hasThousandsGroups(digits, '.') {
		return 0, false, false
	}
	if len(digits) > maxExactDigits {
		value, err := strconv.ParseFloat(s, 64)
		return value, hasPoint, err == nil
	}
	value = float64(mantissa)
	if hasPoint {
		value /= math.Pow10(len(digits) - point - 1)
	}
	if len(digits) < len(s) {
		value = -value
	}
	return value, hasPoint, true
}

// resolveDecimalMark returns the decimal mark for a number such as 1,234, or 0 if it stays ambiguous. It uses
// ReadOptions.Decimal, then the column's other cells, then other columns, then the file format.
func (c *Column) resolveDecimalMark(ambiguousMark byte) byte {
	t := c.table
	if c.Role.IsCount {
		return '.' + ',' - ambiguousMark
	}
	// JSON and workbooks store numbers with a point, but may also hold them as text.
	isNativeNumber := t.separator == 0 && ambiguousMark == '.'
	if t.options.Decimal != "" && !isNativeNumber {
		return t.options.Decimal[0]
	}
	if c.decimal == 0 {
		c.decimal = c.inferDecimalMark()
	}
	switch {
	case isNativeNumber && c.decimal == ',':
		if t.options.Decimal == "" {
			return 0
		}
		return t.options.Decimal[0]
	case c.decimal == 0 && ambiguousMark == '.' && t.separator != ';':
		c.decimal = '.'
	}
	return c.decimal
}

// inferDecimalMark returns the decimal mark of the unambiguous numbers in the next 5,000 rows: those of this column,
// or else those of all columns if they agree. It returns 0 otherwise.
func (c *Column) inferDecimalMark() (mark byte) {
	seenMarks := map[byte]bool{}
	c.table.Scan(5000, func(r Row) bool {
		for i, cell := range r.Cells {
			if n, ok := ParseNumber(strings.TrimSpace(cell)); ok && n.decimal != 0 {
				// A native JSON or workbook number is no evidence about numbers stored as text.
				seenMarks[n.decimal] = c.table.separator != 0 || n.decimal == ','
				if i == c.Index {
					mark = n.decimal
				}
			}
		}
		return mark == 0
	})
	switch {
	case mark != 0 || seenMarks['.'] == seenMarks[',']:
		return mark
	case seenMarks['.']:
		return '.'
	}
	return ','
}

// ParseNumbers parses cells, the values of one column, as [Column.Number] does. It returns nil if any is neither a number
// nor missing, or if all are missing. decimalMark is as ReadOptions.Decimal, and applies if no cell determines the mark.
func ParseNumbers(cells []string, decimalMark string) ([]float64, error) {
	numbers, mark := make([]ParsedNumber, len(cells)), byte(0)
	hasNumber, hasInteger := false, false
	for i, cell := range cells {
		n, ok := ParseNumber(cell)
		if !ok && (!IsMissing(cell) || strings.EqualFold(cell, "none")) { // Beside numbers, "None" may mean zero.
			return nil, nil
		}
		if !ok {
			n.Value = math.NaN()
		}
		numbers[i], mark = n, cmp.Or(mark, n.decimal)
		hasNumber, hasInteger = hasNumber || ok, hasInteger || ok && n.decimal == 0 && n.ambiguousMark == 0
	}
	if !hasNumber {
		return nil, nil
	}
	if mark == 0 && decimalMark != "" {
		mark = decimalMark[0]
	}
	values := make([]float64, len(cells))
	for i, n := range numbers {
		values[i] = n.Value
		switch {
		case n.ambiguousMark == 0 || n.ambiguousMark == mark:
		case mark != 0:
			values[i] = n.groupedValue
		case n.ambiguousMark == ',' || hasInteger:
			return nil, annotation.WithHints(annotation.Errorf(annotation.ErrInvalid, "%q may be %v or %v", cells[i], n.Value, n.groupedValue),
				annotation.FieldHint("set the decimal mark", "decimal", ".", ","))
		}
	}
	return values, nil
}

// IsMissing reports whether s is empty or a marker of a missing value, such as NA or null.
func IsMissing(s string) bool {
	switch strings.ToLower(s) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "-", ".", `\n`:
		return true
	}
	return false
}

// ParseNumber parses s in any notation that [Column.Number] accepts.
func ParseNumber(s string) (ParsedNumber, bool) {
	const maxLength = 400 // bytes; enough for any float64 without an exponent
	if s == "" || len(s) > maxLength {
		return ParsedNumber{}, false
	}
	if n, ok := parseDigits(s); ok {
		return n, true
	}
	if !strings.ContainsFunc(s, unicode.IsDigit) {
		return ParsedNumber{}, false
	}
	digits, exponent, hasAffix := stripAffixes(s)
	n, ok := parseDigits(digits)
	if !ok {
		return ParsedNumber{}, false
	}
	n.Value, n.groupedValue, n.hasAffix = scaleByPowerOfTen(n.Value, exponent), scaleByPowerOfTen(n.groupedValue, exponent), hasAffix
	return n, !math.IsInf(n.Value, 0)
}

// scaleByPowerOfTen returns value × 10^power, computed in decimal so that 48.2K is exactly 48200.
func scaleByPowerOfTen(value float64, power int) float64 {
	result, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', -1, 64)+"e"+strconv.Itoa(power), 64)
	return result
}

// stripAffixes removes currency signs and a magnitude suffix from s, and normalizes its sign. power is the suffix's
// power of ten.
func stripAffixes(s string) (digits string, power int, hasAffix bool) {
	s = strings.Map(func(r rune) rune {
		switch {
		case r == '−' || r == '–':
			return '-'
		case r == '\'' || r == '’' || unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Sc, r):
			hasAffix = true
			return -1
		}
		return r
	}, width.Narrow.String(s))
	s = strings.TrimSpace(s)
	if s[0] == '(' && s[len(s)-1] == ')' {
		s = "-" + s[1:len(s)-1]
	} else if unsigned, ok := strings.CutSuffix(s, "-"); ok {
		s = "-" + unsigned
	}
	if i := strings.IndexByte("%KkMBT", s[len(s)-1]); i >= 0 {
		s = strings.TrimSpace(s[:len(s)-1])
		power, hasAffix = []int{-2, 3, 3, 6, 9, 12}[i], true
	}
	return s, power, hasAffix
}

// parseDigits parses an optional sign, digits with decimal and thousands marks, and an optional exponent.
func parseDigits(s string) (ParsedNumber, bool) {
	start := 0
	if s != "" && (s[0] == '-' || s[0] == '+') {
		start = 1
	}
	end, markCount, lastMark := start, 0, -1
	for ; end < len(s) && s[end] != 'e' && s[end] != 'E'; end++ {
		if b := s[end]; b == '.' || b == ',' || b == ' ' {
			markCount, lastMark = markCount+1, end
		} else if !isDigit(b) {
			return ParsedNumber{}, false
		}
	}
	var n ParsedNumber
	normalized := s
	switch {
	case markCount == 1 && s[lastMark] != ' ':
		if s[lastMark] == ',' {
			normalized = s[:lastMark] + "." + s[lastMark+1:]
		}
		if end == len(s) && hasThousandsGroups(s[start:], s[lastMark]) {
			n.ambiguousMark = s[lastMark]
			n.groupedValue, _ = strconv.ParseFloat(s[:lastMark]+s[lastMark+1:], 64)
		} else {
			n.decimal = s[lastMark]
		}
	case markCount > 0:
		group, integerPart, fraction := s[strings.IndexAny(s, "., ")], s[start:end], s[end:]
		if s[lastMark] != group && s[lastMark] != ' ' {
			n.decimal, integerPart, fraction = s[lastMark], s[start:lastMark], "."+s[lastMark+1:]
		} else if group != ' ' {
			n.decimal = '.' + ',' - group
		}
		if !hasThousandsGroups(integerPart, group) {
			return ParsedNumber{}, false
		}
		normalized = s[:start] + strings.ReplaceAll(integerPart, string(group), "") + fraction
	}
	var err error
	n.Value, err = strconv.ParseFloat(normalized, 64)
	return n, err == nil
}

// hasThousandsGroups reports whether s is digits with mark as a thousands separator.
func hasThousandsGroups(s string, mark byte) bool {
	if len(s) < len("1,234") || s[len(s)-4] != mark || s[0] == '0' {
		return false
	}
	first := strings.IndexByte(s, mark)
	if first < 1 || first > 3 || (len(s)-first)%4 != 0 {
		return false
	}
	for i := range len(s) {
		if isMarkIndex := i >= first && (i-first)%4 == 0; isMarkIndex && s[i] != mark || !isMarkIndex && !isDigit(s[i]) {
			return false
		}
	}
	return true
}
