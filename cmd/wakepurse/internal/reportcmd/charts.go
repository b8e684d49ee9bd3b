package reportcmd

import (
	"bytes"
	"fmt"
	"html/template"
	"image/color"
	"maps"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/wakepurse/wakepurse/internal/safetext"
	"github.com/wakepurse/wakepurse/skilleval"
)

// Amounts become floats here and nowhere else: a float places a pixel well enough.

const secondsPerDay = 24 * 60 * 60

// palette is Okabe and Ito's, which most colour-blind readers can tell apart.
var palette = []color.RGBA{
	{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {86, 180, 233, 255}, {213, 94, 0, 255}, {90, 90, 90, 255},
}

var (
	ink  = color.RGBA{70, 78, 90, 255}
	rule = color.RGBA{226, 229, 234, 255}
)

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = color.Transparent
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color, axis.Tick.Color, axis.Tick.Label.Color, axis.Label.TextStyle.Color = rule, rule, ink, ink
		axis.Tick.Label.Font.Variant, axis.Label.TextStyle.Font.Variant = "Sans", "Sans"
		axis.Tick.Label.Font.Size, axis.Label.TextStyle.Font.Size = 9, 9
	}
	p.Legend.TextStyle = p.X.Label.TextStyle
	p.Legend.TextStyle.XAlign, p.Legend.Top, p.Legend.Left, p.Legend.XOffs, p.Legend.Padding = draw.XLeft, true, true, 6, 4
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = rule, rule
	p.Add(grid)
	return p
}

// dateTicks marks about count days or months, on their boundaries.
func dateTicks(count int) plot.Ticker {
	return plot.TickerFunc(func(low, high float64) (ticks []plot.Tick) {
		days := int((high-low)/secondsPerDay) + 1
		at, format, stepDays, stepMonths := time.Unix(int64(low), 0).UTC().Truncate(24*time.Hour), "2 Jan", (days+count-1)/count, 0
		if stepDays > 20 {
			at, format, stepDays, stepMonths = at.AddDate(0, 0, 1-at.Day()), "Jan 2006", 0, (stepDays+29)/31
		}
		for ; float64(at.Unix()) <= high; at = at.AddDate(0, stepMonths, stepDays) {
			if float64(at.Unix()) >= low {
				ticks = append(ticks, plot.Tick{Value: float64(at.Unix()), Label: at.Format(format)})
			}
		}
		return ticks
	})
}

func addLine(p *plot.Plot, xys plotter.XYs, c color.Color, dashed bool) (*plotter.Line, error) {
	line, err := plotter.NewLine(xys)
	if err != nil {
		return nil, err
	}
	line.Color, line.Width = c, 1.6
	if dashed {
		line.Dashes, line.Width = []vg.Length{4, 3}, 1
	}
	p.Add(line)
	return line, nil
}

func svg(p *plot.Plot, width, height vg.Length) (template.HTML, error) {
	canvas := vgsvg.New(width, height)
	p.Draw(draw.Crop(draw.New(canvas), 2, -8, 2, -4))
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return "", err
	}
	// The library escapes the text that it draws.
	return template.HTML(out.Bytes()[bytes.Index(out.Bytes(), []byte("<svg")):]), nil
}

func label(text string) string { return safetext.Line(safetext.Clip(text, 32)) }

func (r report) netChart() (template.HTML, error) {
	// Lines from before the first date start each curve.
	days := slices.DeleteFunc(slices.SortedFunc(maps.Keys(r.Total.Daily), time.Time.Compare), time.Time.IsZero)
	if len(days) == 0 {
		return "", nil
	}
	p := newPlot()
	p.X.Tick.Marker, p.Y.Label.Text = dateTicks(12), "USDC"
	for i, s := range r.Sources[:min(len(r.Sources), len(palette))] {
		total := s.Daily[time.Time{}]
		xys := plotter.XYs{{X: float64(days[0].Unix()), Y: total.InexactFloat64()}}
		for _, day := range days {
			total = total.Add(s.Daily[day])
			xys = append(xys, plotter.XY{X: float64(day.Unix() + secondsPerDay), Y: total.InexactFloat64()})
		}
		line, err := addLine(p, xys, palette[i], false)
		if err != nil {
			return "", err
		}
		p.Legend.Add(label(s.Source), line)
	}
	return svg(p, 780, 220)
}

func (r report) skillChart() (template.HTML, error) {
	history := r.Skills.History
	if len(history) == 0 {
		return "", nil
	}
	var xys plotter.XYs
	for _, point := range history {
		xys = append(xys, plotter.XY{X: float64(point.Time.Unix()), Y: float64(point.Count)})
	}
	p, last, limit := newPlot(), xys[len(xys)-1], float64(r.Skills.Ceiling)
	if _, err := addLine(p, xys, palette[0], false); err != nil {
		return "", err
	}
	now, err := plotter.NewScatter(plotter.XYs{last})
	if err != nil {
		return "", err
	}
	now.Shape, now.Color = draw.CircleGlyph{}, palette[0]
	p.Add(now)
	line, err := addLine(p, plotter.XYs{{X: min(xys[0].X, last.X-secondsPerDay), Y: limit}, {X: last.X, Y: limit}}, palette[5], true)
	if err != nil {
		return "", err
	}
	p.Legend.Add(fmt.Sprint("ceiling, ", r.Skills.Ceiling), line)
	p.X.Tick.Marker, p.Y.Min, p.Y.Max = dateTicks(5), 0, 1.15*p.Y.Max
	return svg(p, 370, 160)
}

func (r report) liftChart() (template.HTML, error) {
	groups := r.Lift[:min(len(r.Lift), maxRows)]
	if len(groups) == 0 {
		return "", nil
	}
	p, rows := newPlot(), float64(len(groups))
	if _, err := addLine(p, plotter.XYs{{X: 0, Y: -0.5}, {X: 0, Y: rows - 0.5}}, ink, true); err != nil {
		return "", err
	}
	var names []string
	for i, g := range slices.Backward(groups) {
		y, c := rows-1-float64(i), palette[6]
		if verdict, decided := map[skilleval.Verdict]int{skilleval.Adopt: 2, skilleval.Retire: 5}[g.Verdict]; decided {
			c = palette[verdict]
		}
		if _, err := addLine(p, plotter.XYs{{X: 100 * g.CILow, Y: y}, {X: 100 * g.CIHigh, Y: y}}, c, false); err != nil {
			return "", err
		}
		dot, err := plotter.NewScatter(plotter.XYs{{X: 100 * g.Lift, Y: y}})
		if err != nil {
			return "", err
		}
		dot.Shape, dot.Color, names = draw.CircleGlyph{}, c, append(names, label(g.Label))
		p.Add(dot)
	}
	p.NominalY(names...)
	p.X.Label.Text = "points over the baseline, with the 95% interval"
	return svg(p, 370, vg.Length(50+16*rows))
}
