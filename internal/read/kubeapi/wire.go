package kubeapi

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	protobufType  = "application/vnd.kubernetes.protobuf"
	protobufMagic = "k8s\x00"
	// maxItemSize bounds one object on the wire. etcd's default limit is 1.5 MiB.
	maxItemSize = 32 << 20
)

// Field numbers of runtime.Unknown, which wraps every protobuf answer, of any list, and of any object.
const (
	envelopeRawField = 2
	metadataField    = 1
	listItemsField   = 2
)

var (
	errTooLarge = errors.New("an object in the answer is larger than 32 MiB")
	// ErrMalformed is an answer that does not have the expected structure.
	ErrMalformed = errors.New("malformed answer")
)

// Item is one object, not yet decoded. Its bytes are valid only during the callback that receives it. What is decoded
// from it must not be changed in place, as it may share parts with other items.
type Item struct {
	data []byte
	// protobuf is nil for JSON.
	protobuf *repeats
}

// JSON is the object's text, if the collection was read in the format JSON.
func (it Item) JSON() []byte { return it.data }

// Metadata also accepts a whole object, since a server may ignore the request for metadata alone.
func (it Item) Metadata() (*metav1.ObjectMeta, error) {
	var object struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}
	var err error
	if it.protobuf != nil {
		_, field, _ := cutField(it.data, metadataField)
		err = it.protobuf.metadata(&object.Metadata, field)
	} else {
		err = json.Unmarshal(it.data, &object)
	}
	if err == nil && object.Metadata.Name == "" {
		err = ErrMalformed
	}
	return &object.Metadata, err
}

// Into decodes a whole built-in object.
func (it Item) Into(object runtime.Object) error {
	if it.protobuf == nil {
		return json.Unmarshal(it.data, object)
	}
	switch object := object.(type) {
	case *corev1.Pod:
		return it.protobuf.pod(object, it.data)
	case message:
		return object.Unmarshal(it.data)
	}
	return ErrMalformed
}

// decodeObject reads the answer to a GET of one object.
func decodeObject(contentType string, body io.Reader) (Item, error) {
	data, err := io.ReadAll(&cappedReader{body: body, left: maxItemSize})
	if err != nil || !strings.HasPrefix(contentType, protobufType) {
		return Item{data: data}, err
	}
	var envelope runtime.Unknown
	err = envelope.Unmarshal(bytes.TrimPrefix(data, []byte(protobufMagic)))
	return Item{data: envelope.Raw, protobuf: &repeats{}}, err
}

// decodeList streams a page, holding one item at a time, and returns its metadata. Anything but a whole list
// is an error: it must never look like an empty list.
func decodeList(contentType string, body io.Reader, each func(Item) error) (metav1.ListMeta, error) {
	if strings.HasPrefix(contentType, protobufType) {
		return decodeProtobufList(body, each)
	}
	return decodeJSONList(body, each)
}

func decodeJSONList(body io.Reader, each func(Item) error) (list metav1.ListMeta, _ error) {
	capped := &cappedReader{body: body, left: maxItemSize}
	decoder := json.NewDecoder(capped)
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return list, errors.Join(ErrMalformed, err)
	}
	hasItems := false
	for decoder.More() {
		key, err := decoder.Token()
		switch {
		case err != nil:
		case key == "items":
			hasItems, err = true, decodeJSONItems(decoder, capped, each)
		case key == "metadata":
			err = decoder.Decode(&list)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return list, err
		}
	}
	if _, err := decoder.Token(); err != nil || !hasItems {
		return list, errors.Join(ErrMalformed, err)
	}
	return list, nil
}

func decodeJSONItems(decoder *json.Decoder, capped *cappedReader, each func(Item) error) error {
	opening, err := decoder.Token()
	if err != nil || opening == nil {
		return err
	}
	if opening != json.Delim('[') {
		return ErrMalformed
	}
	var data json.RawMessage
	for decoder.More() {
		capped.left = maxItemSize
		if err := decoder.Decode(&data); err != nil {
			return err
		}
		if err := each(Item{data: data}); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// protobufStream reads length-delimited fields, the only wire type that envelopes and lists have.
type protobufStream struct {
	reader *bufio.Reader
	field  []byte
}

var protobufStreams = sync.Pool{New: func() any { return &protobufStream{reader: bufio.NewReaderSize(nil, 32<<10)} }}

func decodeProtobufList(body io.Reader, each func(Item) error) (list metav1.ListMeta, _ error) {
	stream, _ := protobufStreams.Get().(*protobufStream)
	defer protobufStreams.Put(stream)
	stream.reader.Reset(body)
	left, err := stream.openList()
	shared := &repeats{}
	for err == nil && left > 0 {
		var number protowire.Number
		var size, headerSize uint64
		if number, size, headerSize, err = stream.header(); err != nil {
			break
		}
		if size > left || headerSize > left-size {
			return list, ErrMalformed
		}
		left -= headerSize + size
		switch err = stream.read(size); {
		case err != nil:
		case number == metadataField:
			err = list.Unmarshal(stream.field)
		case number == listItemsField:
			err = each(Item{data: stream.field, protobuf: shared})
		}
	}
	return list, err
}

// openList reads the envelope up to the list that it holds, and returns the list's size.
func (s *protobufStream) openList() (uint64, error) {
	if err := s.read(uint64(len(protobufMagic))); err != nil || string(s.field) != protobufMagic {
		return 0, errors.Join(ErrMalformed, err)
	}
	var kind runtime.TypeMeta
	for {
		number, size, _, err := s.header()
		if err != nil {
			return 0, err
		}
		if number == envelopeRawField {
			if !strings.HasSuffix(kind.Kind, "List") {
				return 0, ErrMalformed
			}
			return size, nil
		}
		if err := s.read(size); err != nil {
			return 0, err
		}
		if err := kind.Unmarshal(s.field); err != nil {
			return 0, err
		}
	}
}

func (s *protobufStream) header() (number protowire.Number, size, headerSize uint64, err error) {
	tag, err := binary.ReadUvarint(s.reader)
	if err != nil {
		return 0, 0, 0, err
	}
	number, wireType := protowire.DecodeTag(tag)
	if wireType != protowire.BytesType {
		return 0, 0, 0, ErrMalformed
	}
	size, err = binary.ReadUvarint(s.reader)
	return number, size, uint64(protowire.SizeVarint(tag) + protowire.SizeVarint(size)), err //nolint:gosec // At most 20.
}

func (s *protobufStream) read(size uint64) error {
	if size > maxItemSize {
		return errTooLarge
	}
	s.field = slices.Grow(s.field[:0], int(size))[:size]
	_, err := io.ReadFull(s.reader, s.field)
	return err
}

// cappedReader fails at its limit, where io.LimitReader would report a normal end of input.
type cappedReader struct {
	body io.Reader
	left int
}

func (r *cappedReader) Read(buffer []byte) (int, error) {
	if r.left <= 0 {
		return 0, errTooLarge
	}
	n, err := r.body.Read(buffer)
	r.left -= n
	return n, err
}
