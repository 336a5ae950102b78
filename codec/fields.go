package codec

// maxFieldSize bounds a dotted path, which would otherwise let one huge key be
// copied once for every link below it.
const maxFieldSize = 1024

// FieldsLinking checks an envelope and calls visit for each occurrence of a
// link, in the order of the encoding. The field is the map keys below data,
// joined by dots, with array levels left out. It is cut at 1024 bytes.
func FieldsLinking(envelope []byte, visit func(field string, id ID)) error {
	_, schema, err := scan(envelope, false)
	if err != nil {
		return err
	}
	walk := fieldWalk{cursor: cursor{envelope, len(envelopeStart)}, visit: visit}
	if schema != nil {
		walk.value(schema.data)
	} else {
		walk.value(nil)
	}
	return nil
}

type fieldWalk struct {
	cursor
	visit func(field string, id ID)
	path  []byte // each key with a dot before it
	field string // the last one visited, to be used again
}

// value walks a value of the given shape, or of none.
func (w *fieldWalk) value(known *shape) {
	kind, arg := w.head()
	switch kind {
	case majorBytes:
		w.take(arg)
	case majorText:
		var id ID
		if decodeID(&id, w.take(arg)) && (known == nil || known.form == formLink) {
			if w.field != string(w.path[1:]) {
				w.field = string(w.path[1:])
			}
			w.visit(w.field, id)
		}
	case majorArray:
		if known != nil {
			known = known.element
		}
		for range arg {
			w.value(known)
		}
	case majorMap:
		parent := len(w.path)
		for i := range arg {
			key := w.text()
			if parent <= maxFieldSize {
				w.path = append(append(w.path[:parent], '.'), key[:min(len(key), maxFieldSize-parent)]...)
			}
			if known != nil {
				w.value(known.fields[i].shape)
			} else {
				w.value(nil)
			}
		}
		w.path = w.path[:parent]
	}
}
