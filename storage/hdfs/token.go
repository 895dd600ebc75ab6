package hdfs

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/colinmarc/hdfs/v2"
)

// tokenVariable names the file of tokens that YARN and Oozie give a container.
const tokenVariable = "HADOOP_TOKEN_FILE_LOCATION"

// plainRPC is the only hadoop.rpc.protection under which the client can use a token.
const plainRPC = "authentication"

// logIn takes a delegation token if there is one, as Hadoop does, and else Kerberos.
func (s *settings) logIn(ctx context.Context, protection string) error {
	token, err := delegationToken(ctx, s.service, s.options.Addresses)
	if err != nil || token != nil && strings.Contains(strings.ToLower(protection), plainRPC) {
		s.options.Token = token
		return err
	}
	s.options.KerberosClient, err = kerberosClient()
	switch {
	case err == nil || os.Getenv(tokenVariable) == "":
		return err
	case token == nil:
		return fmt.Errorf("%s has no token for %s, and %w", tokenVariable, s.service, err)
	}
	return fmt.Errorf("the token in %s cannot be used where hadoop.rpc.protection is %s, so %w", tokenVariable, protection, err)
}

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
