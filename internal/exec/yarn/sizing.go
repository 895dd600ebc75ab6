package yarn

import (
	"fmt"
	"strconv"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/exit"
)

// Sizes in MiB. A container holds the JVM's heap, the rest of the JVM, and Go.
const (
	// YARN by default allows 2.1 times a container in virtual memory, of which
	// an idle JVM and an idle Go process need about 2.6 GiB between them.
	defaultContainer = 2048
	minContainer     = 768
	jvmOverhead      = 256
	minHeap          = 192
	maxHeap          = 1024
	minGo            = 128
	// budgetPercent is the engine's share of Go's memory; the rest is for the
	// job's own data and for garbage.
	budgetPercent = 60
)

// container says how a task's memory is shared out, in MiB, and its cores.
type container struct {
	Total, Heap, Go int64
	// Budget is the engine's memory in bytes.
	Budget int64
	Cores  int
}

// wishes are what the user and the cluster's configuration ask of a container.
// Zero means no wish.
type wishes struct {
	total, heap int64 // MiB, from -D
	budget      int64 // bytes, from --memory
	siteTotal   int64 // MiB, the cluster's default
}

func (w wishes) size() (container, error) {
	c := container{Total: w.total, Heap: w.heap, Budget: w.budget}
	needed := max((w.budget>>20)*100/budgetPercent, minGo)
	heapFor := func(total int64) int64 {
		if w.heap > 0 {
			return w.heap
		}
		return min(max(total/4, minHeap), maxHeap)
	}
	if c.Total == 0 {
		c.Total = max(defaultContainer, w.siteTotal)
		for c.Total-heapFor(c.Total)-jvmOverhead < needed {
			c.Total += 512
		}
	}
	c.Heap = heapFor(c.Total)
	c.Go = c.Total - c.Heap - jvmOverhead
	if c.Total < minContainer || c.Go < needed {
		return c, exit.Usagef("a container of %d MiB is too small: the JVM takes %d MiB and Go needs %d, and the least is %d",
			c.Total, c.Heap+jvmOverhead, needed, minContainer)
	}
	if c.Budget == 0 {
		c.Budget = c.Go << 20 * budgetPercent / 100
	}
	return c, nil
}

var heapOption = lazy.Regexp(`.*-Xmx(\d+[kKmMgGtT]?)`) // the last one counts

// heapOf returns the heap in MiB that Java options ask for, or 0.
func heapOf(options string) int64 {
	var size bytesize.Size
	if match := heapOption().FindStringSubmatch(options); match == nil || size.Set(match[1]) != nil {
		return 0
	}
	return int64(size) >> 20
}

// heapSizes are the options that size the heap or a part of it. A site's are meant
// for Java tasks, and one that passes our heap keeps the JVM from starting.
var heapSizes = lazy.Regexp(`(^|\s)(-Xm[snx]|-XX:(Initial|Min|Max|SoftMax)HeapSize=|-XX:(Max)?NewSize=|-XX:OldSize=)\S+`)

// lightJVM suits a JVM that only passes bytes on. It gets the quick compiler and the
// serial collector, unless later options choose others.
const lightJVM = "-XX:+NeverActAsServerClassMachine -XX:TieredStopAtLevel=1"

// properties returns the settings for the container of a "map" or "reduce" task.
// The JVM's reservations of address space are cut, as YARN counts those too.
func (c container) properties(kind, javaOptions string) map[string]string {
	return map[string]string{
		"mapreduce." + kind + ".memory.mb":  strconv.FormatInt(c.Total, 10),
		"mapreduce." + kind + ".cpu.vcores": strconv.Itoa(c.Cores),
		"mapreduce." + kind + ".java.opts": fmt.Sprintf("%s -XX:CompressedClassSpaceSize=96m -XX:ReservedCodeCacheSize=64m %s -Xms%dm -Xmx%[3]dm",
			lightJVM, heapSizes().ReplaceAllString(javaOptions, ""), c.Heap),
	}
}
