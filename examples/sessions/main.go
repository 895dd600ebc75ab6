// Sessions cuts each user's clicks into sessions, and writes them to a folder for
// each day, with a summary of the days beside it.
package main

import (
	"iter"
	"time"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/output"
)

// Params are the program's own flags.
type Params struct {
	Gap time.Duration `default:"30m" help:"pause that ends a session"`
}

// Click is a row of the log.
type Click struct {
	User string
	At   time.Time
}

// Session is a run of clicks with no long pause.
type Session struct {
	Start, End time.Time
	Clicks     int64
}

// Day sums up the sessions that start on one day.
type Day struct{ Sessions, Clicks int64 }

func main() { marfil.Main("sessions", build) }

func build(args marfil.Args, params Params) (marfil.Job, error) {
	clicks := marfil.MapEach(input.CSV[Click](args.In...), func(_ int64, c Click) (string, time.Time) { return c.User, c.At })
	sessions := marfil.ReduceSorted(clicks, time.Time.UnixNano, func(user string, times iter.Seq[time.Time], out *marfil.Emitter[string, Session]) error {
		var s Session
		for at := range times {
			if s.Clicks > 0 && at.Sub(s.End) > params.Gap {
				out.Emit(user, s)
				s = Session{}
			}
			if s.Clicks == 0 {
				s.Start = at
			}
			s.End, s.Clicks = at, s.Clicks+1
		}
		out.Emit(user, s)
		return nil
	})
	days := marfil.Fold(marfil.MapEach(sessions, func(user string, s Session) (string, Day) { return day(user, s), Day{1, s.Clicks} }),
		func(a, b Day) Day { return Day{a.Sessions + b.Sessions, a.Clicks + b.Clicks} })
	return marfil.All(
		marfil.Write(sessions, marfil.Partitioned(output.CSV(args.Out+"/sessions"), "day", day)),
		marfil.Write(days, output.Text(args.Out+"/summary")),
	), nil
}

func day(_ string, s Session) string { return s.Start.UTC().Format(time.DateOnly) }
