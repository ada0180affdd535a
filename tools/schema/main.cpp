// This program writes the JSON Schemas and the key reference.
#include "icsim/cli/console.hpp"
#include "icsim/core/files.hpp"
#include "schema/key_tree.hpp"

int main(int argument_count, char** arguments) {
  try {
    if (argument_count < 2 || argument_count > 3)
      icsim::reject({}, "usage: icsim-schema REPOSITORY [OUTPUT_FOLDER]");
    const icsim::schema::KeyTree tree =
        icsim::schema::observe_keys(std::filesystem::path(arguments[1]) / "tools/schema/examples");
    icsim::write_files(
        arguments[argument_count - 1],
        {{"schemas/scenario.schema.json", json_schema(tree, "An icsim scenario")},
         {"schemas/platform.schema.json", json_schema(*tree.find("platform"), "An icsim platform")},
         {"docs/keys.md", key_reference(tree)}});
    return 0;
  } catch (const std::exception& error) {
    icsim::log_error(error.what());
    return 1;
  }
}
