package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/idleconn"
)

const (
	defaultPort = "8020"
	// tokenVariable names the file of tokens that YARN and Oozie give a container.
	tokenVariable = "HADOOP_TOKEN_FILE_LOCATION"
)

// settings is what Hadoop's configuration says about one cluster.
type settings struct {
	options hdfs.ClientOptions
	hint    string // for a failure to connect

	blockSize    int64 // of new files; 0 leaves it to the namenode
	replication  int   // likewise
	umask        fs.FileMode
	inheritsACLs bool
	patience     time.Duration // with an outage
	silenceLimit time.Duration
}

func loadSettings(authority string) (settings, error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return settings{}, fmt.Errorf("read Hadoop's configuration: %w", err)
	}
	conf = resolveValues(conf)
	s := settings{options: hdfs.ClientOptionsFromConf(conf)}
	if err := errors.Join(s.findNamenodes(conf, authority), s.readNumbers(conf)); err != nil {
		return s, err
	}
	s.options.NamenodeDialFunc = idleconn.Dialer(s.silenceLimit)
	s.options.DatanodeDialFunc = s.options.NamenodeDialFunc
	s.inheritsACLs = !strings.EqualFold(conf["dfs.namenode.posix.acl.inheritance.enabled"], "false")
	if s.options.KerberosClient != nil {
		s.options.KerberosClient, err = kerberosClient()
		if err != nil && os.Getenv(tokenVariable) != "" {
			// The client has code for tokens, but a namenode's answer makes it fail.
			err = fmt.Errorf("the delegation tokens in %s are not supported; %w", tokenVariable, err)
		}
		return s, err
	}
	if s.options.User = os.Getenv("HADOOP_USER_NAME"); s.options.User == "" {
		login, err := user.Current()
		if err != nil {
			return s, fmt.Errorf("set HADOOP_USER_NAME, as the login name is unknown: %w", err)
		}
		s.options.User = login.Username
	}
	return s, nil
}

// resolveValues trims the values, and expands ${property} and ${env.NAME} in
// them as Hadoop does and the client does not.
func resolveValues(conf hadoopconf.HadoopConf) hadoopconf.HadoopConf {
	trimmed, resolved := hadoopconf.HadoopConf{}, hadoopconf.HadoopConf{}
	for name, value := range conf {
		trimmed[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	for name, value := range trimmed {
		resolved[name] = property.Expand(value, trimmed)
	}
	return resolved
}

func (s *settings) findNamenodes(conf hadoopconf.HadoopConf, authority string) error {
	if authority == "" {
		uri, _ := fsext.ParseURI(cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"]))
		if authority = uri.Authority; uri.Scheme != "hdfs" || authority == "" {
			return errors.New("no namenode is named: write hdfs://host:port/path, or set HADOOP_CONF_DIR to a folder whose core-site.xml has an hdfs:// fs.defaultFS")
		}
	}
	addresses := conf.NamenodesForNameservice(authority)
	if len(addresses) == 0 {
		addresses = []string{authority}
		if !strings.ContainsAny(authority, ":.") {
			s.hint = " (if " + authority + " is a name service, set HADOOP_CONF_DIR to the folder that defines it)"
		}
	}
	for i, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			addresses[i] = address + ":" + defaultPort
		}
	}
	s.options.Addresses = addresses
	return nil
}

func (s *settings) readNumbers(conf hadoopconf.HadoopConf) (err error) {
	number := func(name, fallback string, parse func(string) (int64, error)) int64 {
		value := cmp.Or(conf[name], fallback)
		if value == "" {
			return 0
		}
		n, parseErr := parse(value)
		if parseErr != nil || n < 0 {
			err = errors.Join(err, fmt.Errorf("%s is %q in Hadoop's configuration, which is not a valid number", name, value))
		}
		return n
	}
	decimal := func(text string) (int64, error) { return strconv.ParseInt(text, 10, 32) }
	octal := func(text string) (int64, error) { return strconv.ParseInt(text, 8, 16) }
	size := func(text string) (int64, error) {
		var n bytesize.Size
		err := n.Set(text)
		return int64(n), err
	}

	s.blockSize = number("dfs.blocksize", "", size)
	s.replication = int(number("dfs.replication", "", decimal))
	s.umask = fs.FileMode(number("fs.permissions.umask-mode", "022", octal))
	s.patience = time.Duration(number("dfs.client.failover.max.attempts", "15", decimal)) * 2 * time.Second
	s.silenceLimit = cmp.Or(time.Duration(number("dfs.client.socket-timeout", "60000", decimal))*time.Millisecond, time.Minute)
	return err
}
