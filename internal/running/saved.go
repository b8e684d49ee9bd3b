package running

import (
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/wakepurse/wakepurse/internal/checkpoint"
)

// In a checkpoint, a scope's rows have a prefix in common. The row of the prefix
// alone has the scope's total. Every other key ends in a moment, and its row has
// the sum of the amounts dated before that moment. The last is at endOfTime.
const endOfTime moment = "\xff"

// savedSeries reads the rows of one scope.
type savedSeries struct {
	prefix     string
	knownTotal decimal.NullDecimal
	lastQuiet  quietStretch
}

// quietStretch is a stretch of time in which the checkpoint has no amount, except
// at its end. The start of a window moves slowly, so remembering the stretch that
// it last fell in saves most look-ups.
type quietStretch struct {
	from, to moment
	before   decimal.Decimal // the sum of the amounts before it
}

func savedSeriesOf(scope Scope) savedSeries {
	return savedSeries{prefix: checkpoint.Key("running total", scope.Owner, scope.Name)}
}

func (s *savedSeries) total(saved *checkpoint.Checkpoint) (decimal.Decimal, error) {
	if s.knownTotal.Valid {
		return s.knownTotal.Decimal, nil
	}
	value, found, err := saved.Get(s.prefix)
	total := decimal.Zero
	if found {
		total, err = decimal.NewFromString(value)
	}
	if err != nil {
		return decimal.Zero, err
	}
	s.knownTotal = decimal.NewNullDecimal(total)
	return total, nil
}

// before is the sum of the amounts dated before at.
func (s *savedSeries) before(saved *checkpoint.Checkpoint, at moment) (decimal.Decimal, error) {
	if s.lastQuiet.from <= at && at <= s.lastQuiet.to {
		return s.lastQuiet.before, nil
	}
	quiet := quietStretch{from: at, to: endOfTime} // as for a scope with no dated amount
	for row, err := range saved.From(s.prefix + string(at)) {
		if next, sameScope := strings.CutPrefix(row.Key, s.prefix); sameScope {
			quiet.to = moment(next)
			quiet.before, err = decimal.NewFromString(row.Value)
		}
		if err != nil {
			return decimal.Zero, err
		}
		break
	}
	s.lastQuiet = quiet
	return quiet.before, nil
}

// momentsFrom lists the moments that have a row, from first on.
func (s *savedSeries) momentsFrom(saved *checkpoint.Checkpoint, first moment) ([]moment, error) {
	var moments []moment
	for row, err := range saved.From(s.prefix + string(first)) {
		if err != nil {
			return nil, err
		}
		at, sameScope := strings.CutPrefix(row.Key, s.prefix)
		if !sameScope {
			break
		}
		moments = append(moments, moment(at))
	}
	return moments, nil
}

// AppendRows appends the rows that t adds to the checkpoint, or changes in it.
func (t *Totals) AppendRows(rows []checkpoint.Row, saved *checkpoint.Checkpoint) (_ []checkpoint.Row, err error) {
	for scope := range t.changes {
		t.seriesOf(scope)
	}
	for _, s := range t.series {
		rows, err = s.appendRows(rows, saved)
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (s *series) appendRows(rows []checkpoint.Row, saved *checkpoint.Checkpoint) ([]checkpoint.Row, error) {
	if !s.total.IsZero() {
		total, err := s.totalWith(saved)
		if err != nil {
			return nil, err
		}
		rows = append(rows, checkpoint.Row{Key: s.saved.prefix, Value: total.String()})
	}
	if len(s.points) == 0 {
		return rows, nil
	}
	moments, err := s.saved.momentsFrom(saved, s.points[0].at)
	if err != nil {
		return nil, err
	}
	for _, p := range s.points {
		moments = append(moments, p.at)
	}
	moments = append(moments, endOfTime)
	slices.Sort(moments)
	for _, at := range slices.Compact(moments) {
		before, err := s.beforeWith(saved, at)
		if err != nil {
			return nil, err
		}
		rows = append(rows, checkpoint.Row{Key: s.saved.prefix + string(at), Value: before.String()})
	}
	return rows, nil
}
