package dev.sortie.e2e.importers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.spec.importer.ImportResult;
import dev.sortie.spec.importer.Importers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Changes each key of each tool's files, and expects another result or a note that names the key. */
class EveryKeyTest {
    private static final String RESOURCES = """
            {"number_node": 2, "cpu_per_node": 16, "gpu_per_node": 2, "queue_name": "q", "group_size": 4, "para_deg": 2, "batch_type": "Shell",
             "wait_time": 5, "module_purge": true, "module_list": ["m"], "source_list": ["s"], "envs": {"A": 1}, "custom_flags": ["#X y"],
             "prepend_script": ["p"], "append_script": ["a"], "strategy": {"if_cuda_multi_devices": false, "ratio_unfinished": 0.1},
             "kwargs": {"pe_name": "smp", "gpu_usage": false, "gpu_exclusive": true, "slurm_job_size": 3, "custom_gpu_line": "g"}}""";

    @TempDir
    Path folder;

    static Stream<String> files() {
        Stream<String> current = Stream.of("Shell", "Slurm", "SlurmJobArray", "PBS", "SGE", "LSF")
                .flatMap(type -> Stream.of("LazyLocal", "SSH").map(context -> """
                        {"api_version": "1.0", "fp": {"command": "vasp", "user_forward_files": ["a/x"], "resources": %s,
                         "machine": {"batch_type": "%s", "context_type": "%s", "local_root": "./", "remote_root": "/w", "retry_count": 2,
                          "clean_asynchronously": true, "remote_profile": {"hostname": "h", "username": "u", "port": 23, "timeout": 5}}}}""".formatted(RESOURCES, type, context)));
        Stream<String> old = Stream.of("shell", "slurm", "pbs", "lsf").map(type -> """
                {"fp_command": "vasp", "fp_group_size": 5, "python_path": "py", "fp_machine": {"batch": "%s", "port": 22, "username": "u", "work_path": "/w"},
                 "fp_resources": {"numb_node": 2, "task_per_node": 4, "node_cpu": 8, "numb_gpu": 1, "partition": "p", "mem_limit": 8, "account": "a",
                  "with_mpi": false, "manual_cuda_multiplicity": 2, "cvasp": false, "new_lsf_gpu": true, "exclude_list": ["n"]}}""".formatted(type));
        Stream<String> others = Stream.of(RESOURCES, """
                {"batch_type": "Slurm", "context_type": "Local", "local_root": ".", "remote_root": "/w", "retry_count": 1}""", """
                {"name": "lab", "description": "d", "module": "services.ssh", "callback_url": "http://c", "cpu_allocation": {"gpu_task": 4},
                 "requirements": {"free_gpu_memory": 80}, "entities": {"AA": {"occup_weight": 3, "docker": {"envvar": {"B": "b"}}}},
                 "docker": {"mount": ["/a:/b"], "path": "/p", "envvar": {"A": "a"}, "registries": {"hub": {"type": "dockerhub", "uri": "r.example", "region": "r"}}},
                 "storages": {"m": {"type": "s3", "bucket": "b", "default_ms": true, "basedir": "d"}},
                 "variables": {"server_pool": [{"host": "h", "gpus": [1], "ncpus": 4, "cpus": [2, 3], "with_nvidia_docker": 1, "log_dir": "l"}]}}""", """
                {"name": "sky", "module": "services.ec2", "amiUsername": "u", "maxInstancePerTemplate": 2,
                 "variables": {"awsRegion": "r", "terminateOnError": true, "template_pool": [{"name": "t", "maxInstances": 2, "logDir": "l"}]}}""", """
                {"command": "train", "name": "n", "description": "d", "env": "image", "gpu": 1, "params": {"a": [1], "b": "x"},
                 "params_definition": {"a": {"options": [1]}}, "input": [{"source": "s", "dest": "/data"}, {"source": "t", "dest": "here"}]}""");
        return Stream.of(current, old, others).flatMap(Function.identity());
    }

    private ImportResult read(JsonNode file) throws IOException {
        return Importers.convert(Files.writeString(folder.resolve("file.json"), file.toString()));
    }

    private static List<String> result(ImportResult imported) {
        return List.of(imported.config(), imported.steps());
    }

    @ParameterizedTest
    @MethodSource("files")
    void aKeyChangesTheResultOrIsListed(String text) throws IOException {
        JsonNode file = Json.read(text, JsonNode.class);
        ImportResult imported = read(file);
        assertThat(imported.steps()).doesNotContain("cache");
        var lost = new ArrayList<String>();
        check(file, file, imported, lost);
        assertThat(lost).as("lost, with the notes %s", imported.notes()).isEmpty();
    }

    private void check(JsonNode file, JsonNode part, ImportResult imported, List<String> lost) throws IOException {
        if (!(part instanceof ObjectNode owner)) {
            for (JsonNode item : part) {
                check(file, item, imported, lost);
            }
            return;
        }
        for (String key : owner.properties().stream().map(Map.Entry::getKey).toList()) {
            JsonNode value = owner.get(key);
            if (imported.notes().stream()
                    .anyMatch(it -> it.matches(".*['.]" + key + "': .*") || it.endsWith("not at " + value.asText()))) {
                continue;
            }
            check(file, value, imported, lost);
            if (!value.isObject() && !changesTheResult(file, owner, key, imported)) {
                lost.add(key);
            }
            owner.set(key, value);
        }
    }

    private boolean changesTheResult(JsonNode file, ObjectNode owner, String key, ImportResult imported)
            throws IOException {
        JsonNode value = owner.get(key);
        if (value.isBoolean()) {
            owner.put(key, !value.asBoolean());
        } else if (value.isNumber()) {
            owner.put(key, value.asInt() == 2 ? 4 : value.asInt() * 3);
        } else if (value.isArray()) {
            owner.putArray(key);
        } else {
            owner.put(key, "other" + value.asText());
        }
        try {
            return !result(read(file)).equals(result(imported));
        } catch (SortieException refused) {
            return true;
        }
    }

    @Test
    void secretsCountAsCarriedOverAndReferredFilesAreCovered() throws IOException {
        Files.writeString(
                folder.resolve("site.json"), "{\"queue_name\": \"q\", \"envs\": {\"API_TOKEN\": \"hunter2\"}}");
        ImportResult imported = read(Json.read("""
                {"machine": {"batch_type": "Shell", "context_type": "SSH", "remote_profile": {"hostname": "h", "password": "hunter3"}},
                 "resources": {"$ref": "site.json"}}""", JsonNode.class));
        assertThat(imported.toString()).doesNotContain("hunter");
        assertThat(imported.notes())
                .filteredOn(it -> it.contains("no effect"))
                .singleElement()
                .asString()
                .endsWith("site.json:1: 'queue_name': it has no effect in Sortie");
    }

    @Test
    void aFileOfTooManyValuesIsRefused() {
        String text = "{\"group_size\": 1, \"module_list\": [" + "\"m\",".repeat(2000) + "\"m\"]}";
        assertThatThrownBy(() -> read(Json.read(text, JsonNode.class))).hasMessageContaining("may hold 2000 values");
    }
}
