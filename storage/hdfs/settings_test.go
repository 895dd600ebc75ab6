package hdfs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	st "github.com/marfil/marfil/internal/testing/storagetest"
)

func configure(t *testing.T, properties ...string) {
	var xml strings.Builder
	for _, property := range properties {
		name, value, _ := strings.Cut(property, "=")
		fmt.Fprintf(&xml, "<property><name>%s</name><value>\n  %s\n</value></property>", name, value)
	}
	dir := t.TempDir()
	st.Write(t, filepath.Join(dir, "hdfs-site.xml"), "<configuration>"+xml.String()+"</configuration>")
	t.Setenv("HADOOP_CONF_DIR", dir)
	t.Setenv("HADOOP_USER_NAME", "someone")
}

func TestSettings(t *testing.T) {
	t.Setenv("SECOND", "b.invalid")
	configure(t, "fs.defaultFS=hdfs://${first}", "first=one", "dfs.nameservices=one, two",
		"dfs.ha.namenodes.one=a,b", "dfs.namenode.rpc-address.one.a=a.invalid:9000", "dfs.namenode.rpc-address.one.b=${env.SECOND}",
		"dfs.namenode.rpc-address.two=${env.UNSET:-c.invalid}:1", "loop=${loop}",
		"dfs.blocksize=256m", "dfs.replication=2", "fs.permissions.umask-mode=027")
	for authority, want := range map[string]string{
		"": "a.invalid:9000 b.invalid:8020", "two": "c.invalid:1", "d.invalid": "d.invalid:8020", "[::1]": "[::1]:8020",
	} {
		s, err := loadSettings(authority)
		st.Must(t, err)
		if !slices.Equal(s.options.Addresses, strings.Fields(want)) || s.blockSize != 256<<20 || s.replication != 2 || s.umask != 0o027 {
			t.Errorf("%q gives %+v, want the namenodes %s", authority, s, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	configure(t, "fs.defaultFS=file:///", "dfs.blocksize=large")
	_, err := loadSettings("")
	st.WantMessage(t, err, "no namenode is named")
	st.WantMessage(t, err, `dfs.blocksize is "large"`)
}

func TestBadCredentials(t *testing.T) {
	configure(t, "hadoop.security.authentication=kerberos")
	t.Chdir(t.TempDir())
	st.Must(t, os.WriteFile("krb5.conf", nil, 0o666))
	st.Must(t, os.WriteFile("damaged", []byte("\x05\x02\x7f\x00\x00\x00"), 0o666))
	st.Must(t, os.WriteFile("empty", nil, 0o666))
	t.Setenv("KRB5_CONFIG", "krb5.conf")
	for _, c := range []struct{ cache, keytab, want string }{
		{"KEYRING:persistent:1000", "", "KRB5CCNAME=FILE:"},
		{"empty", "", "is damaged"},
		{"", "damaged", "not a keytab"},
	} {
		t.Setenv("KRB5CCNAME", c.cache)
		t.Setenv("KRB5_CLIENT_KTNAME", c.keytab)
		_, err := loadSettings("a.invalid")
		st.WantMessage(t, err, c.want)
	}
}
