package property

// Properties for SequenceFiles.
const (
	// MaxDecompressedSize is the most that a value or block may decompress to,
	// in bytes (--max-decompressed-size).
	MaxDecompressedSize = "marfil.input.decompressed.maxsize"
	// MaxDepth is how deeply a value may nest (--max-depth).
	MaxDepth = "marfil.input.maxdepth"
	// SeqBlockSize is how many bytes of records end a compressed block.
	SeqBlockSize = "io.seqfile.compress.blocksize"
	// IndexInterval is the number of records per entry of a MapFile's index.
	IndexInterval = "io.map.index.interval"
	// SyncInterval is the least number of bytes between sync entries.
	SyncInterval = "marfil.output.sync.interval"
	// MetadataPrefix, followed by a name, is an entry of the header's metadata.
	MetadataPrefix = "marfil.output.metadata."
	// StampSchema, if false, keeps the schemas of structs out of the header.
	StampSchema = "marfil.output.schema"
)
