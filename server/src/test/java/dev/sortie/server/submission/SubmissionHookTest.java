package dev.sortie.server.submission;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Disk;
import dev.sortie.model.api.RunSummary;
import dev.sortie.server.TestServer;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SubmissionHookTest {
    @RegisterExtension
    static final TestServer server = new TestServer();

    @Test
    void theHookChangesOrRefusesASubmissionBeforeItIsStored() throws IOException {
        Path hook = server.folder.resolve("hook");
        Disk.publish(hook, 0755, """
      #!/usr/bin/env python3
      import json, sys
      asked = json.load(sys.stdin)
      if asked["plan"]["name"] == "mining":
          sys.exit("no mining, " + asked["user"])
      asked["plan"]["project"] = "audited"
      print("{" if asked["plan"]["name"] == "odd" else json.dumps(asked))
      """);
        server.configure("server: {hook: '" + hook + "'}");
        String steps = "\nsteps: {s: {run: ok}}";

        assertThatThrownBy(server.experiment("name: mining" + steps)::submit).hasMessageContaining("no mining, owner");
        assertThatThrownBy(server.experiment("name: odd" + steps)::submit)
                .hasMessageContaining("printed something other");
        assertThat(server.experiment("name: fine" + steps).run().project()).isEqualTo("audited");
        assertThat(server.api().runs(0)).extracting(RunSummary::name).containsExactly("fine");
    }
}
