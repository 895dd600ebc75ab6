// Recode reads lines of a class name and a value in hex, and prints each value
// as the class's Go type writes it back.
package main

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/marfil/marfil/writable"
)

var recoders = map[string]func([]byte) ([]byte, error){}

func add[T any]() {
	t, err := writable.Of[T]()
	if err != nil {
		log.Fatal(err)
	}
	recoders[t.Class] = func(data []byte) ([]byte, error) {
		var v T
		if err := t.Decode(nil, data, &v); err != nil {
			return nil, err
		}
		return t.Append(nil, &v)
	}
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		class, digits, _ := strings.Cut(lines.Text(), " ")
		data, err := hex.DecodeString(digits)
		if err == nil {
			data, err = recoders[class](data)
		}
		if err != nil {
			fmt.Println(class, err)
		} else {
			fmt.Printf("%s %x\n", class, data)
		}
	}
}
