// Package hive is the format of Hive tables.
package hive

import _ "time/tzdata" // a machine may have no zone files
