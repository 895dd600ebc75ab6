package hdfs

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/colinmarc/hdfs/v2"
)

// tokenVariable names the file of tokens that YARN and Oozie give a container.
const tokenVariable = "HADOOP_TOKEN_FILE_LOCATION"

// delegationToken returns the token file's token for a cluster, or nil.
func delegationToken(ctx context.Context, authority string, namenodes []string) (*hdfs.Token, error) {
	path := os.Getenv(tokenVariable)
	if path == "" {
		return nil, nil
	}
	credentials, err := hdfs.LoadCredentialsFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the tokens that %s names: %w", tokenVariable, err)
	}
	// A token names a name service, or a namenode by its name or its address.
	services := append([]string{"ha-hdfs:" + authority}, namenodes...)
	for _, namenode := range namenodes {
		host, port, _ := net.SplitHostPort(namenode)
		addresses, _ := net.DefaultResolver.LookupHost(ctx, host) // connecting reports a failure
		for _, address := range addresses {
			services = append(services, address+":"+port)
		}
	}
	for _, token := range credentials.Tokens {
		if token.Kind == hdfs.HDFSDelegationTokenKind && slices.Contains(services, token.Service) {
			return token, nil
		}
	}
	return nil, nil
}
