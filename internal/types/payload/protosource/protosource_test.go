package protosource

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/storage"
)

const (
	source = `syntax = "proto3"; package shop; import "common/money.proto";
message Order {
  enum State { OPEN = 0; LOST = -1; }
  int32 a = 1; int64 b = 2; uint32 c = 3; uint64 d = 4; sint32 e = 5; sint64 f = 6; fixed32 g = 7; fixed64 h = 8;
  sfixed32 i = 9; sfixed64 j = 10; float k = 11; double l = 12; bool m = 13; string n = 14; bytes o = 15; State state = 16;
  repeated sint32 packed = 17; repeated double loose = 18 [packed = false]; map<string, Money> prices = 19;
  oneof payer { string name = 20; int32 number = 21; }
  optional int32 unset = 22; repeated Order parts = 300;
}`
	sample = `{"a":-1,"b":"-2","c":4294967295,"d":"18446744073709551615","e":-5,"f":"-6","g":7,"h":"8","i":-9,"j":"-10","k":1.5,"l":-2.5,
"m":true,"n":"añil","o":"AAE=","state":"LOST","packed":[1,-1],"loose":[0.5,1],"prices":{"tea":{"cents":"250"}},"number":0,"parts":[{}]}`
	want = `{"a":-1,"b":-2,"c":4294967295,"d":18446744073709551615,"e":-5,"f":-6,"g":7,"h":8,"i":-9,"j":-10,"k":1.5,"l":-2.5,` +
		`"m":true,"n":"añil","o":"0001","state":"LOST","packed":[1,-1],"loose":[0.5,1.0],"prices":{"tea":{"cents":250}},"name":null,"number":0,"unset":null,` +
		`"parts":[{"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"i":0,"j":0,"k":0.0,"l":0.0,"m":false,"n":"","o":"","state":"OPEN",` +
		`"packed":[],"loose":[],"prices":{},"name":null,"number":null,"unset":null,"parts":[]}]}`
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func framed(message []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...)
}

func TestMessagesAgreeWithTheProtobufLibrary(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, fstest.MapFS{
		"shop/order.proto": {Data: []byte(source)}, "common/money.proto": {Data: []byte(`syntax = "proto3"; message Money { int64 cents = 1; }`)},
	}))
	files, err := load(t.Context(), storage.Default(), filepath.Join(dir, "shop", "order.proto"))
	check(t, err)
	set, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{
		protodesc.ToFileDescriptorProto(files[0].Imports().Get(0)), protodesc.ToFileDescriptorProto(files[0]),
	}})
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "set.pb"), set, 0o666))
	message := dynamicpb.NewMessage(files[0].Messages().Get(0))
	check(t, protojson.Unmarshal([]byte(sample), message))
	data, err := proto.Marshal(message)
	check(t, err)

	for path, name := range map[string]string{"shop/order.proto": "", "set.pb": "order"} {
		s, err := schema(t.Context(), storage.Default(), filepath.Join(dir, path), name)
		check(t, err)
		coder := datum.ForType("C", s.Root()).NewCoder()
		if got, err := coder.AppendJSON(nil, framed(data)); string(got) != want {
			t.Errorf("%s gives %s, %v", path, got, err)
		}
		written, err := coder.FromJSON(nil, []byte(want))
		check(t, err)
		back := dynamicpb.NewMessage(message.Descriptor())
		if check(t, proto.Unmarshal(written[4:], back)); !proto.Equal(back, message) {
			t.Errorf("%s writes %v", path, back)
		}
		if _, err := coder.Decode(framed([]byte{0xb8, 0x01, 1})); err == nil || !strings.Contains(err.Error(), "a field numbered 23, which its definition lacks") {
			t.Errorf("an unknown field gives %v", err)
		}
	}
}
