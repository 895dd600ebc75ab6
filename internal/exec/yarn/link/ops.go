package link

// Op is a kind of request. The order is that of Link.Op in the shim.
type Op byte

// The requests, each with its fields and then, after the arrow, the reply's.
const (
	opStat     Op = iota // path -> size, is directory, block size, time of change, identity
	opList               // path -> handle
	opListNext           // handle -> (name, as opStat)...; none at the end
	opHosts              // path, start, length -> (host, block's start, block's length)...
	opQualify            // path -> URI
	opResolve            // path -> URI without links or mount points
	opOpen               // path -> size, handle
	opRead               // handle, offset, length -> bytes
	opCreate             // path -> handle
	opWrite              // handle, bytes
	opSync               // handle
	opClose              // handle
	opRename             // from, to
	opRemove             // path
	opPrune              // path
	opLock               // path -> handle

	// In a task.
	Begin    // -> arguments, attempt, work folder, partition or -1, split
	Emit     // key, value
	Receive  // -> key, value; none at the end
	Progress // millionths, (counter, value)...
	Alive    //
	Done     //
	Fail     // message

	// In the submitting process.
	Platform // -> Java's os.name, os.arch
	Room     // a container's MiB -> how many the nodes hold
	Get      // property -> value
	Set      // property, value
	Split    // data, length, host...
	Submit   // arguments, reducers, output folder, two files to ship, (property, value)... -> job, URL
	Status   // -> state, failure, millionths mapped, millionths reduced, now and then (counter, value)...
	Diagnose // -> a failed attempt, its diagnostics; none if all have been told
	Kill     //
)
