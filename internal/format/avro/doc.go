// Package avro is the format of Avro container files.
package avro
