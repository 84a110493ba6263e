package dev.sortie.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SlotsTest {
    @Test
    void aSlotsFilesAreClosedBeforeItsFolderIsRemovedAsNfsNeeds() throws IOException {
        var calls = new ArrayList<String>();
        var link = (RunnerLink) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {RunnerLink.class}, (self, method, arguments) -> {
                    calls.add(method.getName() + " " + arguments[0]);
                    return "gone";
                });
        assertThat(new Slots(link).reap(3, 0, List.of())).isTrue();
        assertThat(calls).containsExactly("forget 3", "call reap");
    }
}
