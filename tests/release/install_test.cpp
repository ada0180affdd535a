#include <fmt/format.h>

#include "support/program.hpp"

namespace icsim::test {
namespace {

void check_installed(const Workspace& space, const std::string& program) {
  const json result = space.json_of(
      fmt::format("mkdir -p elsewhere && cd elsewhere && ../{} scenarios/hgx_h100_tp8.yaml --json", program));
  CHECK(result["runs"][0]["textbook_s"].get<double>() == near(5.14696e-3, 1e-3));
}

/// Python must find the package in `packages` and the program in `programs`, from another folder.
void check_python(const Workspace& space, const std::string& packages, const std::string& programs) {
  const std::string printed = space.output_of(fmt::format(
      R"(export PYTHONPATH="$PWD/{}" PATH="$PWD/{}"; unset ICSIM; cd elsewhere &&
         /usr/bin/python3 -c 'import icsim; print(icsim.run("hgx_h100_tp8")["runs"][0]["textbook_s"])')",
      packages, programs));
  CHECK(std::stod(printed) == near(5.14696e-3, 1e-3));
}

TEST_CASE("installed, icsim runs the main job from any folder, and a program links its library") {
  const Workspace space;
  space.output_of(R"(cmake --install "$ICSIM_FOLDER" --prefix "$PWD/prefix")");
  check_installed(space, "prefix/bin/icsim");
  const std::string printed = space.output_of(R"(
    cmake -S prefix/share/icsim/examples/library -B example -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix" >&2 && ninja -C example >&2 && example/step_time)");
  CHECK(printed == "TP2: 14.89 ms\nTP4: 7.974 ms\nTP8: 5.148 ms\n");
  if (space.lacks("/usr/bin/python3 -c 'import pip, setuptools, wheel' && command -v git", "git and pip"))
    return;
  space.output_of(R"(set -e; mkdir repository; cp -r "$PROJECT/python" repository; git -C repository init -q
    git -C repository add .; git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm test
    /usr/bin/python3 -m pip install -q --no-index --no-build-isolation --target site "git+file://$PWD/repository#subdirectory=python")");
  check_python(space, "site", "prefix/bin");
}

TEST_CASE("the Debian package names the libraries that it needs, and its program runs") {
  const Workspace space;
  if (space.lacks("command -v dpkg-shlibdeps && command -v file", "dpkg-dev and file")) return;
  const std::string needs = space.output_of(
      R"(cpack --config "$ICSIM_FOLDER/CPackConfig.cmake" >&2 && dpkg-deb -x icsim_*.deb root && dpkg-deb -f icsim_*.deb Depends)");
  for (const char* library : {"libsimgrid", "libyaml-cpp", "libpugixml", "libcminpack"})
    check_contains(needs, library);
  check_installed(space, "root/usr/bin/icsim");
  CHECK(space.has("root/usr/share/bash-completion/completions/icsim"));
  if (!space.lacks("test -x /usr/bin/python3", "python3"))
    check_python(space, "root/usr/lib/python3/dist-packages", "root/usr/bin");
}

TEST_CASE("what is bundled is listed, copied without overwriting, and completed") {
  const Workspace space;
  check_contains(space.output_of("icsim list"), "instances_deadline");
  CHECK(space.output_of("icsim list model").find("hgx_h100") == std::string::npos);
  space.output_of(R"(icsim copy hgx_h100 -o ours.yaml && cmp ours.yaml "$PROJECT/platforms/hgx_h100.yaml")");
  check_contains(space.run("icsim copy dgx_a100 -o ours.yaml").errors, "'ours.yaml' exists");
  check_contains(space.run("icsim hgx_h100_tp9").errors, "hgx_h100_tp8");
  const auto completed = [&](const std::string& words) {
    return space.output_of(fmt::format(
        R"(source "$PROJECT/scripts/completion.bash"; COMP_WORDS=(icsim {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
      _icsim icsim "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}")",
        words));
  };
  CHECK(completed("cal") == "calibrate\n");
  CHECK(completed("sweep --va") == "--vary\n");
  CHECK(completed("validate --platform dgx1") == "dgx1_p100 dgx1_v100\n");
}

}  // namespace

}  // namespace icsim::test
