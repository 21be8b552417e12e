// A source tree with the shape of Postgres's, which compiles in a fraction of a second.
import { writeFiles } from "./folder.js";
import { commitAll, git } from "./git.js";

const PARTS = ["one", "two", "three", "four", "five"];

const CONFIGURE = `#!/bin/sh
for word; do
  case $word in
    CC=*) echo "$word" ;;
    CFLAGS=*|LDFLAGS=*) echo "\${word%%=*} += \${word#*=}" ;;
    --enable-cassert) echo "CFLAGS += -DASSERTIONS" ;;
    --with-*) echo "configure: error: unrecognized options: $word" >&2; exit 1 ;;
  esac
done > src/Makefile.global
`;

const BACKEND_MAKEFILE = `include ../Makefile.global
all: postgres
generated-headers:
libport.a: port.o
\tar rcs $@ $^
postgres: main.o ${PARTS.map((part) => `${part}.o`).join(" ")} libport.a
\t$(CC) $(CFLAGS) $(filter %.o,$^) -L. $(LDFLAGS) -lport -o $@
install: postgres
\tmkdir -p $(addprefix $(DESTDIR)/usr/local/pgsql/,bin lib share)
\tcp postgres $(DESTDIR)/usr/local/pgsql/bin/postgres
\tcp postgres $(DESTDIR)/usr/local/pgsql/bin/initdb
`;

const MESON = `project('tiny', 'c')
if get_option('cassert')
  add_project_arguments('-DASSERTIONS', language: 'c')
endif
subdir('src/backend')
`;

const BACKEND_MESON = `port = static_library('port', 'port.c')
parts = ['main.c', ${PARTS.map((part) => `'${part}.c'`).join(", ")}]
executable('postgres', parts, link_with: port, install: true)
executable('initdb', parts, link_with: port, install: true)
`;

/** `--about` prints how it was built. Given a real server's folder, it stands in for that one's programs. */
function mainSource(realBinDir: string): string {
  return `#include <stdio.h>
#include <string.h>
#include <unistd.h>
const char *port(void);
int main(int argc, char **argv)
{
  const char *mark = "first";
  char *slowdown[] = {NULL};
  char *args[64] = {0}, path[4096];
  if (argc == 2 && !strcmp(argv[1], "--about")) {
    printf("%s %s", mark, port());
#ifdef __OPTIMIZE__
    printf(" optimised");
#endif
#ifdef ASSERTIONS
    printf(" assertions");
#endif
    return 0;
  }
  if (!*${JSON.stringify(realBinDir)}) return puts("postgres (PostgreSQL) 18.1") < 0;
  snprintf(path, sizeof path, "%s%s", ${JSON.stringify(realBinDir)}, strrchr(argv[0], '/'));
  memcpy(args, argv, argc * sizeof *argv);
  args[0] = path;
  if (argc > 3 && !strcmp(argv[3], "-p")) memcpy(args + argc, slowdown, sizeof slowdown);
  return execv(path, args);
}
`;
}

/** Writes the tree into `folder`, and commits it to master. Returns the commit. */
export function tinyRepository(folder: string, realBinDir = ""): string {
  const idle = ["backend/snowball", "timezone", "interfaces/libpq", "bin/initdb", "pl/plpgsql"];
  writeFiles(folder, {
    ".gitignore": "*.o\n",
    configure: CONFIGURE,
    "meson.build": MESON,
    "meson_options.txt": "option('cassert', type: 'boolean')\noption('rpath', type: 'boolean')\n",
    "doc/manual.txt": "A tiny tree.\n",
    "src/backend/Makefile": BACKEND_MAKEFILE,
    "src/backend/meson.build": BACKEND_MESON,
    "src/backend/main.c": mainSource(realBinDir),
    "src/backend/port.c": 'const char *port(void) { return "port"; }\n',
    ...Object.fromEntries(
      PARTS.map((part) => [`src/backend/${part}.c`, `int ${part}(void) { return ${part.length}; }\n`]),
    ),
    ...Object.fromEntries(idle.map((path) => [`src/${path}/Makefile`, "all install:\n"])),
  });
  git(folder, "init", "--quiet", "--initial-branch=master");
  return commitAll(folder, "Begin");
}
