package harness

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"testing"
)

// Sources are the files of a package, by name.
type Sources map[string]string

// PackageSource returns a file of testdata/install, from which mock packages are made.
func PackageSource(t testing.TB, name string) string {
	data, err := os.ReadFile(Testdata("install/" + name))
	NoError(t, err)
	return string(data)
}

// Tarball packs the files beneath the folder top, with gzip.
func (s Sources) Tarball(t testing.TB, top string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for name, text := range s {
		NoError(t, archive.WriteHeader(&tar.Header{Name: top + "/" + name, Mode: 0o755, Size: int64(len(text))}))
		_, err := io.WriteString(archive, text)
		NoError(t, err)
	}
	NoError(t, archive.Close())
	NoError(t, zipped.Close())
	return out.Bytes()
}

// Zip packs the files as a wheel has them, with no folder around them.
func (s Sources) Zip(t testing.TB) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range s {
		w, err := archive.Create(name)
		NoError(t, err)
		_, err = io.WriteString(w, text)
		NoError(t, err)
	}
	NoError(t, archive.Close())
	return out.Bytes()
}
