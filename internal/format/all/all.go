// Package all links every format, for the command line.
package all

// Each import registers a format.
import (
	_ "github.com/marfil/marfil/internal/format/arrow"
	_ "github.com/marfil/marfil/internal/format/avro"
	_ "github.com/marfil/marfil/internal/format/csv"
	_ "github.com/marfil/marfil/internal/format/hive"
	_ "github.com/marfil/marfil/internal/format/jsonl"
	_ "github.com/marfil/marfil/internal/format/orc"
	_ "github.com/marfil/marfil/internal/format/parquet"
	_ "github.com/marfil/marfil/internal/format/rcfile"
	_ "github.com/marfil/marfil/internal/format/seq"
	_ "github.com/marfil/marfil/internal/format/sql"
	_ "github.com/marfil/marfil/internal/format/text"
	_ "github.com/marfil/marfil/internal/types/payload/protosource"
)
