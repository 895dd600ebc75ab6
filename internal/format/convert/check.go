package convert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/format/parquetfile"
	"github.com/marfil/marfil/seqfile"
)

// foreignExtensions would be taken for something that a SequenceFile is not.
var foreignExtensions = []string{".txt", ".avro", ".orc", ".xlsx", ".xml", ".db", ".sqlite"}

// Check refuses settings that contradict each other or would have no effect.
func (s *Settings) Check(inputs []string, out string, perFile, keepGoing bool) error {
	to := s.To.Or(out)
	reads, writes := slices.ContainsFunc(inputs, database.IsURL), to == Database
	isForeign := func(extension string) bool { return strings.HasSuffix(strings.ToLower(out), extension) }
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{s.Workers < 1, "--workers must be at least 1"},
		{min(s.Reading.MaxRecordSize, s.Reading.MaxDecompressedSize, s.Limits.Depth) < 1, "a limit must be at least 1"},
		{keepGoing && !perFile, "--keep-going needs --per-file; to save what a damaged file still holds, use marfil recover"},
		{perFile && (reads || writes || out == Stream || slices.Contains(inputs, Stream)), "--per-file converts files into a folder"},
		{reads && s.Table == "" && s.Query == "", "say what to read from the database with --table or --query"},
		{writes && s.Table == "", "name the table to write with --table"},
		{!writes && s.Table != "" && s.Query != "", "give --table or --query, not both"},
		{!reads && !writes && s.Table != "", "--table needs a database: sqlite:FILE, postgres://... or mysql://..."},
		{!reads && s.Query+s.SplitBy != "", "--query and --split-by need a database to read: sqlite:FILE, postgres://... or mysql://..."},
		{!writes && s.AppendRows, "--append is for a database table; to add to a file, merge the two into a new one"},
		{to != Seq && s.SyncInterval+s.BlockSize+len(s.DropMetadata) > 0, "--sync-interval, --block-size and --drop-metadata are for a SequenceFile"},
		{to != Seq && to != Parquet && len(s.Metadata) > 0, "--metadata is for a SequenceFile or Parquet"},
		{to != CSV && to != TSV && s.Style.FormulaSafe, "--formula-safe is for CSV and TSV"},
		{to != Seq && s.Compression != "" && s.Compression != "none", "record and block compression are for a SequenceFile; other formats take only --codec"},
		{s.Compression == "none" && s.Codec != "", "--codec contradicts --compression none"},
		{writes && s.Codec != "", "a database table has no codec"},
		{to == Seq && s.To == "" && slices.ContainsFunc(foreignExtensions, isForeign), "the output's extension names no format of ours; pass --output-format"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	for _, path := range append([]string{out}, inputs...) {
		if _, err := database.Parse(path); err != nil && database.IsURL(path) {
			return err
		}
	}
	_, err := seqfile.ParseCompression(cmp.Or(s.Compression, "none"))
	return cmp.Or(err, s.checkCodec(to, out, perFile))
}

func (s *Settings) checkCodec(to Format, out string, perFile bool) error {
	named, _ := compress.ByExtension(out)
	if s.Codec == "" {
		if named != nil && to == Parquet && !perFile {
			return errors.New("a Parquet file is compressed inside: use --codec, and end its name in .parquet")
		}
		return nil
	}
	if err := CheckWritable(s.Codec); err != nil {
		return err
	}
	codec, _ := compress.ByName(s.Codec)
	if to == Parquet {
		s.Codec = codec.Name()
		return parquetfile.CheckCodec(s.Codec)
	}
	if to.IsText() && !perFile && out != Stream && (named == nil || named.Extension() != codec.Extension()) {
		return fmt.Errorf("text is compressed by its name: end %s in %s", out, codec.Extension())
	}
	return nil
}
