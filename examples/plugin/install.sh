#!/usr/bin/env bash
# Builds the plug-in, and puts it into the home's plugins folder. Needs a JDK, and sortie on the PATH.
set -euo pipefail
cd "$(dirname "$0")/src"
libraries=$(dirname "$(sortie --classpath)")
plugins=${SORTIE_HOME:-$HOME/.sortie}/plugins
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
javac -cp "$libraries/*" -d "$classes" org/example/lab/*.java
mkdir -p "$plugins"
jar -c -f "$plugins/lab.jar" META-INF -C "$classes" .
