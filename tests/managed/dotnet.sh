# shellcheck shell=bash
# For the tests of .NET.

# build_dotnet SOURCE [OPTION]...: makes bin/job.dll, with no network.
build_dotnet() {
    export DOTNET_CLI_HOME=$SCRATCH DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 TMPDIR=$SCRATCH
    cp "$SRCDIR"/tests/corpus/healthy-dotnet-task-delay/{job.csproj,nuget.config} .
    cp "$1" job.cs
    dotnet build --disable-build-servers -v q -c Release -o bin "${@:2}" >build.log ||
        fail_showing build.log "$1 does not build"
}
