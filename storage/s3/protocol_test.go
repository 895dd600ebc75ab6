package s3

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/marfil/marfil/internal/fs/commit"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/storage"
)

// These tests use a mock for what Amazon's service does and SeaweedFS does not.

func mock(t *testing.T, handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	useEndpoint(t, server.URL)
}

func TestBucketInAnotherRegion(t *testing.T) {
	mock(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-south-2")
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-south-2/") {
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		w.Header().Set("Content-Length", "7")
	})
	if info, err := storage.Default().Stat(t.Context(), "s3://elsewhere/a"); err != nil || info.Size != 7 {
		t.Errorf("got %+v, %v", info, err)
	}
}

func TestOddListings(t *testing.T) {
	const more = "<IsTruncated>true</IsTruncated>"
	pages := map[string]string{
		"d/":    more + "<NextContinuationToken>1</NextContinuationToken>",
		"d/1":   "<Contents><Key>d/</Key></Contents><Contents><Key>d/b</Key><Size>2</Size></Contents><CommonPrefixes><Prefix>d//</Prefix></CommonPrefixes>",
		"d//":   "<Contents><Key>d//c</Key><Size>3</Size></Contents>",
		"stop/": more + "<Contents><Key>stop/a</Key></Contents>",
	}
	mock(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", pages[r.FormValue("prefix")+r.FormValue("continuation-token")])
	})
	for dir, want := range map[string][]storage.Info{
		"s3://odd/d":   {{Path: "s3://odd/d//", Dir: true}, {Path: "s3://odd/d/b", Size: 2}},
		"s3://odd/d//": {{Path: "s3://odd/d//c", Size: 3}},
	} {
		if got, err := storage.Default().List(t.Context(), dir); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s lists as %v, %v; want %v", dir, got, err, want)
		}
	}
	_, err := storage.Default().List(t.Context(), "s3://odd/stop")
	st.WantMessage(t, err, "cut the listing short")
}

func TestRetriesAreBounded(t *testing.T) {
	var requests atomic.Int32
	mock(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusInternalServerError)
	})
	_, err := storage.Default().Stat(t.Context(), "s3://broken/a")
	if err == nil || requests.Load() != 3 {
		t.Errorf("gave up after %d tries, want AWS_MAX_ATTEMPTS: %v", requests.Load(), err)
	}
}

func TestKeysInAPathAreNotPrinted(t *testing.T) {
	mock(t, http.NotFound)
	_, err := storage.Default().Stat(t.Context(), "s3a://key:hunter2@bucket/a")
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestPartsStayWithinLimits(t *testing.T) {
	var total int64
	for i := range maxParts {
		size := int64(partSize(i))
		if total += size; size < 5<<20 || size > 5<<30 {
			t.Fatalf("part %d has %d bytes", i, size)
		}
	}
	if total < 5<<40 {
		t.Errorf("the parts hold only %d bytes", total)
	}
}

func TestDirectoryBucketsTakeNoOutput(t *testing.T) {
	mock(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) })
	_, err := commit.BeginDir(t.Context(), storage.Default(), "s3://fast--usw2-az1--x-s3/out", commit.Options{})
	st.WantMessage(t, err, "directory bucket")
}
