package accel

// The lists are read from accel.h, so whatever it gains is missed here until the
// package uses it.

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func includeFolder() string {
	for _, vendored := range []string{"libaccel/include", "../../include"} {
		if _, err := os.Stat(vendored + "/accel/accel.h"); err == nil {
			return vendored
		}
	}
	if runtime.GOOS == "windows" {
		return strings.TrimPrefix(os.Getenv("CGO_CFLAGS"), "-I")
	}
	folder := must(exec.Command("pkg-config", "--variable=includedir", "accel").Output())
	return strings.ReplaceAll(strings.TrimSpace(string(folder)), `\ `, " ")
}

func header() string {
	text := must(os.ReadFile(filepath.Join(includeFolder(), "accel", "accel.h")))
	return regexp.MustCompile(`(?s)/\*.*?\*/`).ReplaceAllString(string(text), "")
}

// sources is the package's code, without its comments and tests.
func sources() (code string) {
	for _, path := range must(filepath.Glob("*.go")) {
		if !strings.HasSuffix(path, "_test.go") {
			code += string(must(os.ReadFile(path)))
		}
	}
	return regexp.MustCompile(`//.*`).ReplaceAllString(code, "")
}

func find(t *testing.T, pattern, text string) [][]string {
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	if matches == nil {
		t.Fatalf("nothing matches %s", pattern)
	}
	return matches
}

const (
	structPattern = `(?s)typedef struct (\w+) \{(.*?)\}`
	fieldPattern  = `(\w+)(?:\[\d+\])?;`
)

// goField is cgo's name for a field.
func goField(name string) string {
	if name == "type" {
		return "_type"
	}
	return name
}

func TestEveryMacroIsUsed(t *testing.T) {
	code := sources()
	// ACCEL_COUNT_ALL is the generated CountAll, and the rest serve only C.
	needless := map[string]bool{"ACCEL_COUNT_ALL": true, "ACCEL_API": true, "ACCEL_SONAME": true, "ACCEL_VERSION": true}
	for _, m := range find(t, `#define (ACCEL_\w+) `, header()) {
		if !needless[m[1]] && !regexp.MustCompile(`\bC\.`+m[1]+`\b`).MatchString(code) {
			t.Errorf("%s is never used", m[1])
		}
	}
}

func TestEveryFunctionAndFieldIsUsed(t *testing.T) {
	code := sources()
	for _, m := range find(t, `(?m)^ACCEL_API [^(]*?(\w+)\(`, header()) {
		if !strings.Contains(code, "C."+m[1]+"(") {
			t.Errorf("%s is never called", m[1])
		}
	}
	needless := map[string]bool{"reserved": true, "reserved_2": true, "compute_capability_major": true, "compute_capability_minor": true}
	for _, m := range find(t, structPattern, header()) {
		for _, f := range find(t, fieldPattern, m[2]) {
			name := goField(f[1])
			if !needless[name] && !regexp.MustCompile(`\.`+name+`\b|\b`+name+`:`).MatchString(code) {
				t.Errorf("%s.%s is never used", m[1], f[1])
			}
		}
	}
}
