package s3

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/testing/testenv"
)

const accessKey, secretKey = "sample-key", "sample-secret"

// useEndpoint keeps the SDK to one loopback server, and shortens our waits.
func useEndpoint(t *testing.T, endpoint string) {
	missing := filepath.Join(t.TempDir(), "missing")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": endpoint, "AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": secretKey,
		"AWS_SESSION_TOKEN": "", "AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_REGION": "us-east-1",
		"AWS_CONFIG_FILE": missing, "AWS_SHARED_CREDENTIALS_FILE": missing, "AWS_MAX_ATTEMPTS": "3",
	} {
		t.Setenv(name, value)
	}
	oldBeat, oldBackoff := beat, firstBackoff
	beat, firstBackoff = 100*time.Millisecond, time.Millisecond
	t.Cleanup(func() { beat, firstBackoff = oldBeat, oldBackoff })
}

// fault stands between marfil and the server, which pass reaches.
type fault func(w http.ResponseWriter, r *http.Request, pass http.Handler)

// server is SeaweedFS with the bucket "data", behind a proxy that can misbehave.
type server struct {
	cmd    *exec.Cmd
	direct *s3.Client
	fault  atomic.Pointer[fault]
}

func startServer(t *testing.T) *server {
	testenv.Real(t, "SeaweedFS")
	dir := t.TempDir()
	st.Write(t, filepath.Join(dir, "s3.json"), fmt.Sprintf(
		`{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`, accessKey, secretKey))
	args := []string{"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=30", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"}
	ports := freePorts(t, 8)
	for i, role := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", role, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", role, ports[2*i+1]))
	}
	output, err := os.Create(filepath.Join(dir, "log"))
	st.Must(t, err)
	s := &server{cmd: exec.Command(testenv.Tool(t, "weed"), args...)}
	s.cmd.Dir, s.cmd.Stderr, s.cmd.Env = dir, output, append(os.Environ(), "TMPDIR="+dir)
	st.Must(t, s.cmd.Start())
	t.Cleanup(func() {
		s.stop()
		_ = output.Close()
	})

	address := &url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", ports[0])}
	s.direct = s3.New(s3.Options{
		BaseEndpoint: aws.String(address.String()), UsePathStyle: true, Region: "us-east-1", RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""),
	})
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		if _, err = s.direct.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String("data")}); err == nil {
			break
		}
		if time.Since(start) > time.Minute {
			t.Fatalf("SeaweedFS does not start: %v\n%s", err, st.Read(t, output.Name()))
		}
	}
	useEndpoint(t, s.proxy(t, address))
	return s
}

func freePorts(t *testing.T, n int) (ports []int) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		st.Must(t, err)
		defer listener.Close() //nolint:errcheck // held so that the ports differ
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func (s *server) proxy(t *testing.T, address *url.URL) string {
	pass := httputil.NewSingleHostReverseProxy(address)
	pass.ErrorLog = log.New(io.Discard, "", 0)
	pass.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := s.fault.Load(); f != nil {
			(*f)(w, r, pass)
		} else {
			pass.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// misbehave applies f to all requests until the test ends or calls the result.
func (s *server) misbehave(t *testing.T, f fault) (mend func()) {
	s.fault.Store(&f)
	mend = func() { s.fault.Store(nil) }
	t.Cleanup(mend)
	return mend
}

func (s *server) stop() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

func (s *server) wantUploads(t *testing.T, want int) {
	t.Helper()
	listed, err := s.direct.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: aws.String("data")})
	st.Must(t, err)
	if len(listed.Uploads) != want {
		t.Fatalf("%d uploads are unfinished, want %d", len(listed.Uploads), want)
	}
}
