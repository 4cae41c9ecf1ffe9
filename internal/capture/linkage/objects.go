package linkage

// To run code that it did not start with, a program must ask the C library to load a library or to start
// a program, and so must import a function for that. Whatever hides a program's imports counts as having them all.

import (
	"bytes"
	"context"
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Object is a program, or a library that it starts with.
type Object struct {
	Name    string   // its SONAME, or ""
	Exports []string // its dynamic symbols

	// AddsCode is whether it may load another library, or start another program.
	AddsCode bool
}

// addingFunctions load a library or start a program, or lead to a function that does.
var addingFunctions = []string{
	"dlopen", "dlmopen", "dlsym", "dlvsym", "__libc_dlopen_mode", "syscall",
	"execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve",
	"posix_spawn", "posix_spawnp", "pidfd_spawn", "pidfd_spawnp", "system", "popen", "wordexp",
	"_gfortran_system", "_gfortran_system_sub", "_gfortran_execute_command_line_i4", "_gfortran_execute_command_line_i8",
}

// languageLibraries import some of those functions, but add code only when their caller imports one too.
var languageLibraries = []string{"libstdc++.so.6", "libgfortran.so.5"}

// Objects returns a program and the libraries that it starts with in an environment. It returns nil if
// that cannot be told, as of a script or of a static C program.
func Objects(program string, env []string) []Object {
	program, err := filepath.EvalSymlinks(program) // the loader finds libraries from where the file really is
	if err != nil {
		return nil
	}
	if info, err := os.Stat(program); err != nil || !info.Mode().IsRegular() { // opening a FIFO would never end
		return nil
	}
	loader := Interpreter(program)
	first, isRead := readObject(program, loader == "")
	if !isRead {
		return nil
	}
	objects := []Object{first}
	if loader == "" {
		return objects
	}
	libraries := list(loader, program, env)
	if libraries == nil {
		return nil
	}
	for _, path := range libraries {
		library, isRead := readObject(path, false)
		if !isRead {
			return nil
		}
		objects = append(objects, library)
	}
	return objects
}

// list returns nil unless glibc's loader gives the path of every library.
func list(loader, program string, env []string) []string {
	isAudited := slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "LD_AUDIT=") })
	if isAudited || !strings.HasPrefix(filepath.Base(loader), "ld-linux") {
		return nil
	}
	program, err := filepath.Abs(program)
	if err != nil {
		return nil
	}
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	output, err := ListCommand(ctx, loader, program, env).CombinedOutput()
	// The one line with no path is the kernel's own library. Another is a complaint, or a file in the working folder.
	libraries, lines := Listed(output), bytes.Count(output, []byte("\n"))
	if err != nil || len(libraries)+bytes.Count(output, []byte("\tlinux-vdso.so")) != lines {
		return nil
	}
	return libraries
}

func readObject(path string, isStatic bool) (object Object, isRead bool) {
	file, err := elf.Open(path)
	if err != nil {
		return Object{}, false
	}
	defer file.Close()
	if file.Class != elf.ELFCLASS64 || NamesAuditor(file) {
		return Object{}, false
	}
	isGo := file.Section(".go.buildinfo") != nil
	object.AddsCode = isGo && goAddsCode(file)
	if isStatic {
		hasC := file.Section(".eh_frame") != nil
		return object, isGo && !hasC
	}
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return Object{}, false
	}
	if names, _ := file.DynString(elf.DT_SONAME); len(names) > 0 { // a program has none
		object.Name = names[0]
	}
	for _, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF {
			object.Exports = append(object.Exports, symbol.Name)
		} else if slices.Contains(addingFunctions, symbol.Name) && !slices.Contains(languageLibraries, object.Name) {
			object.AddsCode = true
		}
	}
	return object, true
}

// goAddsCode looks among the names of a Go program's functions, since Go starts programs without the C library.
// The linker keeps only the functions that can be reached.
func goAddsCode(file *elf.File) bool {
	section := file.Section(".gopclntab")
	if section == nil {
		return true
	}
	table, _ := section.Data() // one that cannot be read has no names
	has := func(function string) bool { return bytes.Contains(table, []byte("\x00"+function+"\x00")) }
	hasNames := has("runtime.main")
	return !hasNames || has("syscall.forkExec") || has("syscall.Exec")
}
