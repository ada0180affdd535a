#include <algorithm>
#include <regex>

#include <fmt/format.h>

#include "icsim/core/files.hpp"
#include "icsim/core/text.hpp"
#include "support/program.hpp"

namespace icsim::test {
namespace {

/// The fenced blocks of one language in some Markdown.
std::vector<std::string> blocks_of(const std::filesystem::path& page, const std::string& language) {
  const std::string text = read_input_file(page, {});
  const std::string fence = "```" + language + '\n';
  std::vector<std::string> blocks;
  for (std::size_t start = text.find(fence); start != std::string::npos; start = text.find(fence, start)) {
    start += fence.size();
    blocks.push_back(text.substr(start, text.find("```", start) - start));
  }
  return blocks;
}

std::vector<std::filesystem::path> pages() {
  std::vector<std::filesystem::path> all{project_folder() / "README.md",
                                         project_folder() / "CONTRIBUTING.md"};
  for (const auto& file : std::filesystem::directory_iterator(project_folder() / "docs")) {
    if (file.path().extension() == ".md") all.push_back(file.path());
  }
  return all;
}

/// Says whether a block only sweeps bundled scenarios as they are, which tests/scenario does already.
bool only_sweeps_bundled(const std::string& block) {
  const std::regex sweep(R"(icsim sweep (\w+) *(#.*)?)");
  return std::ranges::all_of(split(block, '\n'), [&](const std::string& line) {
    std::smatch match;
    return line.empty() ||
           (std::regex_match(line, match, sweep) &&
            std::filesystem::exists(project_folder() / "scenarios" / (match.str(1) + ".yaml")));
  });
}

// The scripts that build and test cannot run inside a test, and Slurm has tests of its own.
TEST_CASE("every command in the docs runs") {
  for (const std::filesystem::path& page : pages()) {
    const Workspace space;
    space.output_of(R"(ln -s "$ICSIM_FOLDER" build; ln -s "$PROJECT"/{examples,sim,tools} .)");
    for (const std::string& block : blocks_of(page, "sh")) {
      if (block.starts_with("scripts/") || block.find("--slurm") != std::string::npos) continue;
      if (only_sweeps_bundled(block)) continue;
      if (block.starts_with("nvcc") && space.run("command -v nvcc").status != 0) continue;
      if (block.find("cpack") != std::string::npos &&
          space.lacks("command -v dpkg-shlibdeps && command -v file", "dpkg-dev and file"))
        continue;
      space.output_of("set -e\n" + block);
    }
  }
}

TEST_CASE("the README's output is the program's, and every page that the docs link to exists") {
  const std::string printed = Workspace().output_of("icsim scenarios/hgx_h100_tp8.yaml");
  for (const std::string& line : split(blocks_of(project_folder() / "README.md", "text").at(0), '\n'))
    check_contains(printed, line);
  for (const std::filesystem::path& page : pages()) {
    const std::string text = read_input_file(page, {});
    for (std::size_t start = text.find("]("); start != std::string::npos;
         start = text.find("](", start + 1)) {
      const std::string target = text.substr(start + 2, text.find_first_of("#)", start) - start - 2);
      // A lambda in an example of C++ looks like a link, but has spaces.
      if (target.find(' ') != std::string::npos) continue;
      CHECK_MESSAGE((target.starts_with("http") || std::filesystem::exists(page.parent_path() / target)),
                    target);
    }
  }
}

TEST_CASE("each output in the walk-throughs is that of the commands before it") {
  const std::filesystem::path page = project_folder() / "docs/walkthroughs.md";
  const Workspace space;
  std::string printed;
  for (const std::string& block : blocks_of(page, "sh")) printed += space.output_of("set -e\n" + block);
  for (const std::string& block : blocks_of(page, "text")) {
    for (const std::string& line : split(block, '\n')) check_contains(printed, line);
  }
}

TEST_CASE("each command's help has an example, which runs unless it names a user's file") {
  const Workspace space;
  for (const std::string command :
       {"", "sweep", "plan", "platform", "list", "copy", "import", "validate", "calibrate"}) {
    const std::string help = space.output_of(fmt::format("icsim {} --help", command));
    check_contains(help, "Example: ");
    if (command != "import" && !command.ends_with("ate"))
      space.output_of(help.substr(help.find("Example: ") + 9));
  }
}

TEST_CASE("the schemas and the key reference are up to date, accept every bundled file, and catch mistakes") {
  const Workspace space;
  space.output_of(
      R"(icsim-schema "$PROJECT" . && diff -r schemas "$PROJECT/schemas" >&2 && diff docs/keys.md "$PROJECT/docs/keys.md" >&2)");
  if (space.lacks("test -x /usr/bin/jsonschema -a -x /usr/bin/yq", "python3-jsonschema and yq")) return;
  const auto accepts = [&](const std::string& kind, const std::string& files) {
    return space
               .run(fmt::format(
                   R"(rm -f part*; /usr/bin/yq -c . {} | split -l 1 - part && /usr/bin/jsonschema $(printf -- '-i %s ' part*) schemas/{}.schema.json)",
                   files, kind))
               .status == 0;
  };
  CHECK(accepts("scenario", R"(scenarios/*.yaml "$PROJECT"/tools/schema/examples/*.yaml)"));
  CHECK(accepts("platform", R"("$PROJECT"/platforms/*.yaml)"));
  for (const char* mistake :
       {"devices: {gpu: {memmory: 1GB}}", "link_types: {wire: {latency: 5}}", "links: [{betwen: [a, b]}]"}) {
    space.write("wrong.yaml", mistake);
    CHECK_FALSE(accepts("platform", "wrong.yaml"));
  }
}

}  // namespace

}  // namespace icsim::test
