#!/usr/bin/env bash
# usage: companions.sh CLFERRY SUBJECT c++|rust|java|python|asan|gdb|mpirun|terminal REPORTER SANITIZERS
# shellcheck source=tests/check/report/common.sh
. "$(dirname "$0")/common.sh"
reporter=$4
LD_RUN_PATH=$(dirname "$reporter")
export LD_RUN_PATH

if [ -n "${5:-}" ]; then
    echo 'skipped: other programs cannot take in a sanitized reporter'
    exit 77
fi

case $3 in
c++)
    needs c++
    cat >app.cpp <<'END'
#include "reporter.h"
#include <functional>
namespace app {
template <class T> struct job {
    void run(T) { reporter_error(reporter_call(), "k"); }
};
}
int main()
{
    std::function<void()> task = [] { app::job<int>().run(1); };
    task();
}
END
    c++ -g -I"$here" app.cpp "$reporter" -o app
    run 66 "$clferry" check --write-suppressions w.supp ./app
    says err 'launched   app::job<int>::run(int)  app.cpp:5'
    says err 'from main  app.cpp:11'
    lacks err 'std::'
    run 0 "$clferry" check --suppressions w.supp ./app
    printf 'version: 1\nrule: *\nfunction: app::job<*>::run\n' >s.supp
    run 0 "$clferry" check --suppressions s.supp ./app
    # Built as Meson does, by a path relative to the build directory.
    mkdir -p .git 'my lib/build/bin'
    mv app.cpp 'my lib'
    (cd 'my lib/build' && c++ -g -I"$here" ../app.cpp "$reporter" -o bin/app)
    run 66 "$clferry" check --sarif r.sarif 'my lib/build/bin/app'
    satisfies r.sarif '.runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri
        == "my%20lib/app.cpp"'
    ;;
rust)
    needs rustc
    cat >app.rs <<'END'
extern "C" {
    fn reporter_error(earlier: usize, kernel: *const u8);
}
fn größe<T>(_: T) {
    [0].iter().for_each(|&none| unsafe { reporter_error(none, b"k\0".as_ptr()) });
}
fn main() {
    größe(1u8);
}
END
    for mangling in '' -Csymbol-mangling-version=v0; do
        rustc -g $mangling -C "link-args=$reporter -Wl,-rpath,$LD_RUN_PATH" app.rs
        run 66 "$clferry" check ./app
        says err '::{'
        says err 'app.rs:5'
        says err 'from app::main  app.rs:8'
        lacks err _ZN
        lacks err 'core::'
    done
    says err 'from app::größe::<u8>  app.rs:5'
    # As the first release wrote it.
    printf 'version: 1\nrule: *\nfunction: app::main::h0123456789abcdef\n' >s.supp
    run 0 "$clferry" check --suppressions s.supp ./app
    ;;
java)
    needs javac
    [ "$(javac -version 2>&1 | grep -oE '[0-9]+' | head -1)" -ge 17 ] || needs 'Java 17'
    # A tail call, as in most bindings, so that no frame has the JNI function.
    echo 'void Java_demo_App_launch(void) { reporter_error(0, "k"); }' >native.c
    cc -O2 -shared -fPIC -include "$here/reporter.h" native.c "$reporter" -o libnative.so
    cat >App.java <<'END'
package demo;
class App {
    static native void launch();
    static void step() { launch(); }
    public static void main(String[] arguments) {
        System.load(arguments[0]);
        for (int i = 0; i < 100000; i++) step();
    }
}
END
    javac -d . App.java
    run 66 "$clferry" check --json r.json java -Xcheck:jni demo.App "$PWD/libnative.so"
    says err 'launched   demo.App.step  App.java:4'
    says err 'from demo.App.main  App.java:7'
    lacks out WARNING
    satisfies r.json '[.findings[] | [.count, .sites[0].stack[0].file]] == [[100000, "demo/App.java"]]'
    ;;
python)
    needs python3
    # CDLL releases the GIL around a call, and PyDLL keeps it.
    cat >'prüf€.py' <<'END'
import ctypes, sys
reporter = getattr(ctypes, sys.argv[1])(sys.argv[2])
def launch():
    reporter.reporter_error(None, b"k")
for _ in range(300):
    launch()
    launch()
END
    for kind in CDLL PyDLL; do
        run 66 "$clferry" check --json r.json python3 'prüf€.py' "$kind" "$reporter"
        says err 'launched   launch  prüf€.py:4'
        says err 'from <module>  prüf€.py:6'
        says err 'from <module>  prüf€.py:7'
        satisfies r.json '[.findings[].count] == [300, 300]'
    done
    ;;
asan)
    echo 'int main(void) { reporter_error(reporter_call(), "k"); }' >app.c
    cc -g -fsanitize=address -include "$here/reporter.h" app.c "$reporter" -o app || {
        echo 'skipped: this needs AddressSanitizer'
        exit 77
    }
    run 66 "$clferry" check --json r.json ./app
    says err 'launched   main  app.c:1'
    lacks err '=='
    satisfies r.json '.program.exit_status == 0'
    ;;
gdb)
    needs gdb
    run 66 "$clferry" check --on-error trap gdb -nx -batch -ex run -ex backtrace -ex continue \
        --args "$subject" repeat say after
    occurs 1 SIGTRAP out
    says out "subject.c:$(line error)"
    says out after
    ;;
mpirun)
    needs mpirun
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    run 66 "$clferry" check mpirun -n 3 "$subject" error
    occurs 1 'error['
    says err 'in 3 processes: 1 error (seen 3 times)'
    run 0 mpirun -n 3 "$clferry" check --json rank%p.json "$subject" warning
    jq -s . rank*.json >all.json
    satisfies all.json 'length == 3 and all(.processes_checked == 1 and (.findings | length) == 1)'
    ;;
terminal)
    needs script
    command=$(printf '%q ' "$clferry" check "$subject" error)
    SHELL=$BASH TERM=xterm NO_COLOR='' run 66 script -qec "$command" /dev/null </dev/null
    says out $'\e[1;31merror['
    SHELL=$BASH TERM=xterm NO_COLOR=1 run 66 script -qec "$command" /dev/null </dev/null
    says out 'error['
    lacks out $'\e'
    ;;
*) exit 2 ;;
esac
