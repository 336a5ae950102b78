package stdin

// countUnread is FIONREAD, the request for how many bytes a pipe holds.
const countUnread = 0x4004667f

// lookInPipe is nil: macOS cannot read a pipe and leave its content.
var lookInPipe func(buffer []byte) (int, error)
