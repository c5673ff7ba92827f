#include "os/library.hpp"
#include "support/release.hpp"

namespace test::products_archive {
namespace {

// Wine would take TMPDIR for itself.
constexpr const char *temporary_variable = on_windows ? "TMP" : "TMPDIR";

class Archive : public testing::Test, public Release {
    void SetUp() override {
        SKIP_IF_EMULATED();
        if (!libaccel::os::find_library(file_here("libarchive.so.13")))
            GTEST_SKIP() << "libarchive is not installed";
        library("pkg/lib/libwide.so.1", for_volta_on);
        library("pkg/libnarrow.so", for_sm_86);
        scratch.write("pkg/__init__.py", "import os\n");
        shell("mkdir tmp");
        variables[temporary_variable] = scratch.path("tmp");
    }

protected:
    // In this process, since there are many.
    std::string error_in(const std::string &name, const std::string &bytes) {
        const std::string path = scratch.write(name, bytes);
        return error_of([&] { return accel::check({.binary = path}, {{86}}); });
    }
};

TEST_F(Archive, EachKindGivesWhatItsFolderGives) {
    python(
        "import lzma, shutil\n"
        "for kind in ('zip', 'tar', 'gztar', 'bztar', 'xztar'): shutil.make_archive('a', kind, "
        "'.', 'pkg')\n"
        "shutil.copy('a.zip', 'a-1.0-py3-none-any.whl'); shutil.copy('a.tar.gz', 'nameless'); "
        "shutil.copy('a.zip', 'A.ZIP')\n"
        "open('a.tar.lzma', 'wb').write(lzma.compress(open('a.tar', 'rb').read(), "
        "lzma.FORMAT_ALONE))\n"
        "tar = open('a.tar', 'rb').read()\n"
        "# A frame of one raw block, by RFC 8878.\n"
        "open('a.tar.zst', 'wb').write(b'\\x28\\xb5\\x2f\\xfd\\0\\x38' + (len(tar) * 8 + "
        "1).to_bytes(3, 'little') + tar)");
    Json expected = check("pkg --on 7.0,8.6");
    for (const std::string name :
         {"a.zip", "a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.tar.lzma", "a.tar.zst", "A.ZIP",
          "a-1.0-py3-none-any.whl", "nameless"}) {
        std::string answer = check(name + " --on 7.0,8.6").dump();
        for (std::size_t at = 0; (at = answer.find(name + "/pkg")) != std::string::npos;)
            answer.erase(at, name.size() + 1);
        EXPECT_EQ(Json::parse(answer), expected) << name;
    }
}

TEST_F(Archive, OnesInsideAFolderOrEachOtherAreOpenedByTheirNames) {
    shell(
        "mkdir dist; tar czf inner.tar.gz pkg/libnarrow.so; python3 -m zipfile -c dist/a.conda "
        "inner.tar.gz;"
        "cp dist/a.conda dist/model.pt; echo text | gzip >dist/page.1.gz");
    EXPECT_THAT(files("dist"), ElementsAre("dist/a.conda/inner.tar.gz/pkg/libnarrow.so"));
    EXPECT_THAT(files("dist --exclude inner.tar.gz"), testing::IsEmpty());
    shell("tar cf 1.tar pkg/libnarrow.so; for i in 2 3 4 5; do tar cf $i.tar $((i - 1)).tar; done");
    EXPECT_EQ(files("4.tar").size(), 1U);
    EXPECT_THAT(error("5.tar"), HasSubstr("limit of 4 archives inside each other"));
}

TEST_F(Archive, LinksInItCountOnceAndCanBeExcluded) {
    shell(
        "cd pkg; ln -s libnarrow.so alias.so; ln -s loop loop; ln lib/libwide.so.1 lib/z.so; "
        "mkfifo pipe; cd ..; tar --sort=name -cf a.tar ./pkg");
    EXPECT_THAT(files("a.tar"),
                ElementsAre("a.tar/pkg/lib/libwide.so.1", "a.tar/pkg/libnarrow.so"));
    EXPECT_THAT(files("a.tar --exclude alias.so --exclude loop"),
                ElementsAre("a.tar/pkg/lib/libwide.so.1"));
    EXPECT_THAT(files("a.tar --exclude z.so"), ElementsAre("a.tar/pkg/libnarrow.so"));
}

TEST_F(Archive, ALinkInAnExcludedFolderLeavesNothingElseOut) {
    shell(
        "mkdir pkg/tests; ln -s ../libnarrow.so pkg/tests/soft.so; ln pkg/libnarrow.so "
        "pkg/tests/hard.so;"
        "tar --sort=name -cf a.tar pkg; tar cf b.tar pkg/tests pkg/libnarrow.so");
    EXPECT_EQ(files("pkg --exclude tests").size(), 2U);
    EXPECT_EQ(files("a.tar --exclude tests").size(), 2U);
    EXPECT_THAT(error("b.tar --exclude tests"), HasSubstr("exclude both or neither"));
}

TEST_F(Archive, ItsRarerFormsAreReadToo) {
    shell(
        "truncate -s 5M pkg/zeros.bin; tar cSf sparse.tar pkg; rm pkg/zeros.bin; tar --format=v7 "
        "-cf old.tar pkg");
    python(
        "class Pipe(io.FileIO):\n"
        "    def seek(self, *_): raise OSError\n"
        "def fill(target, comment=b'', **how):\n"
        "    with zipfile.ZipFile(target, 'w', zipfile.ZIP_DEFLATED) as z:\n"
        "        z.comment = comment\n"
        "        for name in 'ab':\n"
        "            with z.open(name + '.fatbin', 'w', **how) as member: member.write(code)\n"
        "fill(Pipe('streamed.zip', 'w')); fill('comment.zip', b'signed' * 99)\n"
        "open('script.jar', 'wb').write(b'#!/bin/sh\\n' + open('comment.zip', 'rb').read())\n"
        "zipfile.ZIP_FILECOUNT_LIMIT = 1; fill('64.zip', force_zip64=True)");
    for (const char *name :
         {"sparse.tar", "old.tar", "streamed.zip", "comment.zip", "script.jar", "64.zip"})
        EXPECT_EQ(files(name).size(), 2U) << name;
}

TEST_F(Archive, WheelsOfDifferentProjectsFindEachOthersLibraries) {
    library("mine/module.so", "", "pkg/lib/libwide.so.1 -Wl,-rpath,'$ORIGIN/../pkg/lib'");
    shell(
        "python3 -m zipfile -c mine-1.whl mine; python3 -m zipfile -c pkg-1.whl pkg; cp pkg-1.whl "
        "mine-2.whl");
    EXPECT_EQ(verdicts("mine-1.whl pkg-1.whl --follow --on 8.6"), "jit");
    EXPECT_EQ(verdicts("mine-1.whl mine-2.whl --follow --on 8.6"), "no library-missing");
}

TEST_F(Archive, NothingIsWrittenOrLeftWhateverItsMembersAreCalled) {
    // These are too large to be kept in memory.
    python(
        "large = open('pkg/libnarrow.so', 'rb').read()\n"
        "table = int.from_bytes(large[40:48], 'little')\n"
        "large = large[:40] + (5 << 20).to_bytes(8, 'little') + large[48:].ljust((5 << 20) - 48, "
        "b'x') + large[table:]\n"
        "with zipfile.ZipFile('a.zip', 'w', zipfile.ZIP_DEFLATED) as z:\n"
        "    for name in ('../up.so', os.getcwd() + '/absolute.so', '\\u4e2d\\u6587.so'): "
        "z.writestr(name, large)");
    if (!on_windows) variables["LC_ALL"] = "C";
    const std::string before = shell("find . | sort");
    EXPECT_THAT(files("a.zip"), ElementsAre("a.zip/../up.so", HasSubstr("/absolute.so"),
                                            "a.zip/\xe4\xb8\xad\xe6\x96\x87.so"));
    EXPECT_EQ(shell("find . | sort"), before);

    if (!on_windows) {
        EXPECT_THAT(shell("ulimit -f 100; $ACCEL check a.zip --on 8.6 2>&1 || true"),
                    HasSubstr("File too large"));
    }
    variables[temporary_variable] = scratch.path("absent");
    EXPECT_THAT(
        run({built("../accel"), "check", "--on", "8.6", scratch.path("a.zip")}, variables).err,
        AllOf(HasSubstr("up.so"), HasSubstr(std::string("set ") + temporary_variable + ' ')));
}

TEST_F(Archive, EveryTruncationIsAnError) {
    python(
        "for name, mode in (('a.tar', 'w'), ('a.tgz', 'w:gz')):\n"
        "    with tarfile.open(name, mode, format=tarfile.USTAR_FORMAT) as t: t.add('pkg')\n"
        "with zipfile.ZipFile('a.zip', 'w') as z:\n"
        "    z.writestr('first.fatbin', code)\n"
        "    inner = io.BytesIO()\n"
        "    with zipfile.ZipFile(inner, 'w') as other: other.writestr('inner.fatbin', code)\n"
        "    z.writestr('model.pt', inner.getvalue())\n"
        "    z.writestr('last.fatbin', code)");
    for (const std::string name : {"a.tar", "a.tgz", "a.zip"}) {
        const std::string whole = read_file(scratch.path(name));
        EXPECT_EQ(error_in("whole-" + name, whole), "no error");
        // A tar file is cut at each block up to its closing zeros.
        const bool tar = name == "a.tar";
        const std::size_t end = tar ? whole.find_last_not_of('\0') + 512 : whole.size();
        for (std::size_t size = 0; size < end; size += tar ? 256 : 7)
            ASSERT_THAT(error_in("cut-" + name, whole.substr(0, size)),
                        testing::StartsWith("malformed: "))
                << name << ' ' << size;
    }
}

TEST_F(Archive, DamageIsAnErrorThatNamesTheMember) {
    shell(
        "python3 -c \"import zipfile; z = zipfile.ZipFile('a.zip', 'w'); "
        "z.write('pkg/libnarrow.so'); z.close()\"; tar cf a.tar pkg/libnarrow.so");
    for (const std::string name : {"a.zip", "a.tar"}) {
        EXPECT_THAT(error_in(name, read_file(scratch.path(name)).substr(0, 3000)),
                    AllOf(HasSubstr(name + "/pkg/libnarrow.so'"), HasSubstr("truncated")));
    }
    // No reader looks at this byte, so only the checksum shows that it changed.
    python("z = zipfile.ZipFile('b.zip', 'w'); z.write('pkg/libnarrow.so'); z.close()");
    std::string bytes = read_file(scratch.path("b.zip"));
    bytes[bytes.find("\177ELF") + 12] = 'x';
    EXPECT_THAT(error_in("b.zip", bytes),
                AllOf(HasSubstr("b.zip/pkg/libnarrow.so'"), HasSubstr("CRC")));

    // With its magic damaged, a program looks like any other file.
    python("z = zipfile.ZipFile('d.zip', 'w'); z.write('pkg/libnarrow.so', 'app'); z.close()");
    bytes = read_file(scratch.path("d.zip"));
    bytes[bytes.find("\177ELF")] = 'x';
    EXPECT_THAT(error_in("d.zip", bytes), HasSubstr("d.zip/app'"));

    shell("tar cf a.tar pkg/__init__.py pkg/libnarrow.so; tar -b 2000 -cJf a.txz pkg");
    EXPECT_THAT(error_in("a.tar", read_file(scratch.path("a.tar")).replace(1024, 512, 512, '\0')),
                HasSubstr("corrupt"));
    bytes = read_file(scratch.path("a.txz"));
    EXPECT_THAT(error_in("a.txz", bytes.substr(0, bytes.size() - 4)), HasSubstr("truncated"));

    shell("head -c 3000 pkg/libnarrow.so >pkg/cut.so; tar czf c.tgz pkg");
    EXPECT_THAT(error("c.tgz"), HasSubstr("'c.tgz/pkg/cut.so' cannot be read: at offset"));
}

TEST_F(Archive, GzipsChecksumIsTested) {
    // Level 0 stores the bytes as they are, so nothing else shows the damage.
    python(
        "import gzip\n"
        "with tarfile.open('a.tar', 'w') as t: t.add('pkg')\n"
        "tar = open('a.tar', 'rb').read()\n"
        "whole = gzip.compress(tar, 0)\n"
        "open('bad.tgz', 'wb').write(whole.replace(b'import os', b'import io'))\n"
        "open('joined.tgz', 'wb').write(gzip.compress(tar[:999]) + gzip.compress(tar[999:]) + "
        "bytes(99))");
    EXPECT_THAT(error("bad.tgz"), HasSubstr("incorrect data check"));
    EXPECT_EQ(files("joined.tgz").size(), 2U);
}

TEST_F(Archive, OneWithNoGpuCodeBesideOthersIsNoted) {
    shell("python3 -m zipfile -c gpu.whl pkg; python3 -m zipfile -c plain.whl pkg/__init__.py");
    EXPECT_EQ(check("gpu.whl plain.whl --on 8.6")["notes"],
              Json({"no GPU code was found in plain.whl"}));
}

TEST_F(Archive, OneThatClaimsTooMuchIsRefusedBeforeItIsUnpacked) {
    python(
        "def header(name, size):\n"
        "    info = tarfile.TarInfo(name); info.size = size\n"
        "    return info.tobuf(tarfile.PAX_FORMAT)\n"
        "open('huge.tar', 'wb').write(header('huge.so', 2 << 30) + code)\n"
        "open('long.tar', 'wb').write(header('x' * 5000, 0) + bytes(1024))");
    EXPECT_THAT(error("huge.tar"),
                AllOf(HasSubstr("huge.so"), HasSubstr("limit of 1.00 GiB unpacked")));
    EXPECT_THAT(error("long.tar"), HasSubstr("limit of 4096 bytes for a name"));
}

TEST_F(Archive, EndlessZerosAfterItsMembersAreRefused) {
    // Blocks that each repeat a zero 128 KiB times, by RFC 8878.
    python(
        "head = tarfile.TarInfo('a').tobuf()\n"
        "open('a.tar.zst', 'wb').write(b'\\x28\\xb5\\x2f\\xfd\\0\\x38' + (512 * 8).to_bytes(3, "
        "'little') + head + b'\\2\\0\\x10\\0' * 100000)");
    EXPECT_THAT(error("a.tar.zst"), HasSubstr("past the limit"));
}

TEST_F(Archive, OneWithTooManyMembersIsRefused) {
    python(
        "import gzip\n"
        "info = tarfile.TarInfo('d'); info.type = tarfile.DIRTYPE\n"
        "open('a.tgz', 'wb').write(gzip.compress(info.tobuf() * 1000) * 501)");
    EXPECT_THAT(error("a.tgz"), HasSubstr("limit of 500000 members"));
}

TEST_F(Archive, WithoutLibarchiveTheErrorSaysWhatToDo) {
    shell("tar cf a.tar pkg");
    scratch.write("broken/" + file_here("libarchive.so.13"), "not a library");
    variables["LD_LIBRARY_PATH"] = scratch.path("broken");
    EXPECT_THAT(error("a.tar"), AllOf(HasSubstr("'a.tar'"),
                                      HasSubstr(on_windows ? "beside accel.dll"
                                                           : "install that library, or unpack")));
    EXPECT_EQ(files("pkg").size(), 2U);
}

TEST_F(Archive, LibrariesAreFollowedInsideIt) {
    library("pkg/ext/module.so", "", "pkg/lib/libwide.so.1 -Wl,-rpath,'$ORIGIN/../deps'");
    shell(
        "mv pkg/lib/libwide.so.1 pkg/lib/libwide.so.1.0; ln -s libwide.so.1.0 "
        "pkg/lib/libwide.so.1; tar cf lost.tar pkg;"
        "ln -s lib pkg/deps; tar cf found.tar pkg; rm -r pkg");
    EXPECT_EQ(verdicts("found.tar --follow --on 8.6"), "jit");
    library("pkg/lib/libwide.so.1", for_volta_on);
    library("pkg/module.so", "", "pkg/lib/libwide.so.1 -Wl,-rpath,'$ORIGIN/bin/../lib'");
    shell("tar cf no-bin.tar pkg; mkdir pkg/bin; tar cf bin.tar pkg");
    EXPECT_EQ(verdicts("no-bin.tar --follow --on 8.6"), "no library-missing");
    EXPECT_EQ(verdicts("bin.tar --follow --on 8.6"), "jit");
    EXPECT_THAT(check("lost.tar --follow --on 8.6")["results"][0]["message"],
                HasSubstr("lost.tar/pkg/ext/module.so needs libwide.so.1, which is not found; the "
                          "loader does not look at lost.tar/pkg/lib/libwide.so.1.0"));
}

TEST_F(Archive, TensileFilesAreFoundInIt) {
    library("rocm/librocblas.so.4", for_amd);
    scratch.write("rocm/rocblas/library/TensileLibrary_lazy_gfx1100.dat", "");
    shell("cp $DATA/bundles/gfx906.hsaco rocm/rocblas/library; python3 -m zipfile -c a.whl rocm");
    EXPECT_EQ(verdicts("a.whl --on gfx1100,gfx90a:xnack-"), "native, no kernels-elsewhere");
}

TEST_F(Archive, ALongJobShowsItsProgressOnlyOnATerminal) {
    // The command is stopped while it works, which makes the job long on any machine.
    python(R"(
import gzip, pty, signal, subprocess, time
open('a.tgz', 'wb').write(gzip.compress(tarfile.TarInfo('file').tobuf() * 1000) * 100 + gzip.compress(bytes(1024)))
def errors(reader, writer):
    child = subprocess.Popen([os.environ['ACCEL'], 'check', 'a.tgz', '--on', '8.6'], stderr=writer, stdout=subprocess.DEVNULL, env={**os.environ, 'TERM': 'xterm'})
    while 'libarchive' not in open(f'/proc/{child.pid}/maps').read(): assert child.poll() is None
    child.send_signal(signal.SIGSTOP); time.sleep(0.6); child.send_signal(signal.SIGCONT); child.wait()
    os.write(writer, b'.'); time.sleep(0.05)
    return os.read(reader, 1 << 16)
shown = errors(*pty.openpty())
assert b'files read; now file' in shown and shown.endswith(b'\r\x1b[K.'), shown
assert errors(*os.pipe()) == b'.')");
}

}  // namespace
}  // namespace test::products_archive
