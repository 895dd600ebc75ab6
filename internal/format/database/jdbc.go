package database

import (
	"cmp"
	"net/url"
	"strings"
)

// javaOnly are JDBC's parameters that tune a Java driver, or say how it turns
// values into Java's. They do not bear on which rows are read, or on security.
var javaOnly = strings.Fields(strings.ToLower(`
	socketTimeout tcpKeepAlive prepareThreshold preparedStatementCacheQueries defaultRowFetchSize reWriteBatchedInserts
	stringtype binaryTransfer preferQueryMode assumeMinServerVersion loggerLevel logUnclosedConnections loadBalanceHosts
	autosave useUnicode characterEncoding characterSetResults serverTimezone connectionTimeZone useTimezone
	useLegacyDatetimeCode useJDBCCompliantTimezoneShift zeroDateTimeBehavior tinyInt1isBit yearIsDateType autoReconnect
	failOverReadOnly maxReconnects rewriteBatchedStatements useCursorFetch defaultFetchSize useServerPrepStmts cachePrepStmts
	prepStmtCacheSize prepStmtCacheSqlLimit allowMultiQueries allowPublicKeyRetrieval createDatabaseIfNotExist
	nullCatalogMeansCurrent permitMysqlScheme useCompression`))

// parameters are the settings after a URL's question mark.
type parameters struct{ url.Values }

// take removes a parameter, in any letter case, and returns its value.
func (p parameters) take(name string) (value string) {
	for given := range p.Values {
		if strings.EqualFold(given, name) {
			value = p.Get(given)
			p.Del(given)
		}
	}
	return value
}

func (p parameters) takeLower(name string) string { return strings.ToLower(p.take(name)) }

// offer sets a parameter, unless it is set already or the value is empty.
func (p parameters) offer(name, value string) {
	if value != "" && !p.Has(name) {
		p.Set(name, value)
	}
}

// fromJDBC renames JDBC's parameters to those of the dialect's Go driver. Any that
// it does not know stay, for the server to refuse by name.
func (p parameters) fromJDBC(d *dialect) {
	for _, name := range javaOnly {
		p.take(name)
	}
	if d == postgres {
		p.fromPostgresJDBC()
	} else {
		p.fromMySQLJDBC()
	}
}

func (p parameters) fromPostgresJDBC() {
	p.take("charSet") // which MySQL's Go driver has too
	p.offer("search_path", p.take("currentSchema"))
	p.offer("application_name", p.take("ApplicationName"))
	p.offer("connect_timeout", cmp.Or(p.take("connectTimeout"), p.take("loginTimeout")))
	p.offer("default_transaction_read_only", p.take("readOnly"))
	server := strings.NewReplacer("master", "primary", "secondary", "standby", "slave", "standby", "preferprimary", "any", "prefer", "prefer-")
	p.offer("target_session_attrs", server.Replace(p.takeLower("targetServerType")))

	mode := "verify-full"
	if strings.HasSuffix(p.take("sslfactory"), "NonValidatingFactory") {
		mode = "require"
	}
	if given := p.Has("ssl"); p.takeLower("ssl") != "false" && given {
		p.offer("sslmode", mode)
	}
}

// mysqlTLS maps the values of sslMode, in MySQL's and MariaDB's drivers.
var mysqlTLS = map[string]string{
	"disabled": "false", "disable": "false", "preferred": "preferred", "required": "skip-verify", "trust": "skip-verify",
	"verify_ca": "true", "verify-ca": "true", "verify_identity": "true", "verify-full": "true",
}

func (p parameters) fromMySQLJDBC() {
	if millis := p.take("connectTimeout"); millis != "" {
		p.offer("timeout", millis+"ms")
	}
	p.offer("collation", p.take("connectionCollation"))
	for variable := range strings.SplitSeq(p.take("sessionVariables"), ",") {
		name, value, _ := strings.Cut(variable, "=")
		p.offer(name, value)
	}

	mode, use, require := p.takeLower("sslMode"), p.takeLower("useSSL"), p.takeLower("requireSSL")
	verify, trust := p.takeLower("verifyServerCertificate"), p.takeLower("trustServerCertificate")
	if require == "true" {
		use = require
	}
	if use == "true" && (verify == "false" || trust == "true") {
		use = "skip-verify"
	}
	p.offer("tls", cmp.Or(mysqlTLS[mode], mode, use))
}
