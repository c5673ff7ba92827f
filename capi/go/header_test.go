package accel

// These hold the package to the installed accel.h. Every list is read from the header, so whatever
// it gains is missed at once.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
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

// assertInC has the C compiler say whether each expression has the value that Go has for it.
func assertInC(t *testing.T, values map[string]uint64) {
	source := "#include <accel/accel.h>\n"
	for expression, value := range values {
		source += fmt.Sprintf("_Static_assert(%s == %du, \"%[1]s is %[2]d in Go\");\n", expression, value)
	}
	compiler := exec.Command("cc", "-fsyntax-only", "-I", includeFolder(), "-xc", "-")
	compiler.Stdin = strings.NewReader(source)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestConstantsAreTheCCompilers(t *testing.T) {
	code := sources()
	inGo := map[string]uint64{}
	for _, m := range find(t, `(?m)^(?:\t|const )([A-Z]\w+)(?: +\w+)? += (\d\w*)`, code) {
		inGo[strings.ToLower(m[1])] = must(strconv.ParseUint(m[2], 0, 64))
	}
	cOnly := map[string]bool{"ACCEL_API": true, "ACCEL_SONAME": true, "ACCEL_VERSION": true}
	values := map[string]uint64{}
	for _, m := range find(t, `(ACCEL_\w+) = |#define (ACCEL_\w+) `, header()) {
		name := m[1] + m[2]
		spelling := strings.NewReplacer("ACCEL_ERROR_", "err", "ACCEL_", "", "_", "").Replace(name)
		if value, ok := inGo[strings.ToLower(spelling)]; ok {
			values[name] = value
		} else if !cOnly[name] && !regexp.MustCompile(`\bC\.`+name+`\b`).MatchString(code) {
			t.Errorf("%s has no Go form", name)
		}
	}
	assertInC(t, values)
}

// cgo works layouts out from debug information, and silently drops a field that it cannot place.
func TestLayoutsAreTheCCompilers(t *testing.T) {
	inGo := map[string]reflect.Type{}
	for _, value := range []any{
		cOptions{}, cFinding{}, cDeviceProperties{}, cArchProperties{}, cRequirements{}, cCandidate{},
		cBuild{}, cCheckSummary{}, cTarget{}, cCheckResult{}, cCUDARuntime{}, cTriton{},
	} {
		goType := reflect.TypeOf(value)
		inGo[strings.TrimPrefix(goType.Name(), "_Ctype_struct_")] = goType
	}
	values := map[string]uint64{}
	for _, m := range find(t, structPattern, header()) {
		name, goType := m[1], inGo[m[1]]
		if goType == nil {
			t.Fatalf("%s has no Go form", name)
		}
		values["sizeof("+name+")"] = uint64(goType.Size())
		for _, f := range find(t, fieldPattern, m[2]) {
			field, ok := goType.FieldByName(goField(f[1]))
			if !ok {
				t.Fatalf("%s lacks %s", name, f[1])
			}
			values["offsetof("+name+", "+f[1]+")"] = uint64(field.Offset)
			values["sizeof((("+name+" *)0)->"+f[1]+")"] = uint64(field.Type.Size())
		}
	}
	assertInC(t, values)
}

func TestEveryFunctionAndFieldIsUsed(t *testing.T) {
	code := sources()
	for _, m := range find(t, `(?m)^ACCEL_API [^(]*?(\w+)\(`, header()) {
		if !strings.Contains(code, "C."+m[1]+"(") {
			t.Errorf("%s is never called", m[1])
		}
	}
	needless := map[string]bool{"reserved": true, "compute_capability_major": true, "compute_capability_minor": true}
	for _, m := range find(t, structPattern, header()) {
		for _, f := range find(t, fieldPattern, m[2]) {
			name := goField(f[1])
			if !needless[name] && !regexp.MustCompile(`\.`+name+`\b|\b`+name+`:`).MatchString(code) {
				t.Errorf("%s.%s is never used", m[1], f[1])
			}
		}
	}
}
