package dev.sortie.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/dev/sortie/kit/"))
            .importPackages("dev.sortie");

    private static final String[] PLUGINS = {"dev.sortie.pools..", "dev.sortie.storages..", "dev.sortie.importers.."};

    /** The types of pool and the other tools, as words or as the starts of names. */
    private static final Pattern PARTICULAR = Pattern.compile(
            "(?<![a-z])(?i:slurm|pbs|torque|sge|lsf|kubernetes|k8s|ecs|ec2|openstack|ucloud|nmt|dockex|dpdispatcher|mlsteam)(?![a-z])|(?<=[a-z])(Slurm|Pbs|Lsf|Kubernetes|Ecs|Ec2|Nmt|Dockex)");

    private static void forbid(String[] from, String... to) {
        noClasses()
                .that()
                .resideInAnyPackage(from)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(to)
                .check(CLASSES);
    }

    private static String[] packages(String... names) {
        return Arrays.stream(names).map(it -> "dev.sortie." + it + "..").toArray(String[]::new);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.sortie.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void theCommandLineAndTheClientReachTheServerOnlyOverHttp() {
        forbid(packages("cli", "client"), packages("server", "store", "scheduler", "runner", "pool"));
    }

    @Test
    void onlyPluginsDependOnPlugins() {
        forbid(
                packages("model", "files", "spec", "scheduler", "store", "pool", "runner", "server", "client", "cli"),
                PLUGINS);
    }

    @Test
    void poolsAndStoragesKnowNeitherTheServerNorItsRecords() {
        forbid(
                packages("pool", "runner", "pools", "storages"),
                packages("server", "store", "scheduler", "client", "cli", "importers"));
    }

    @Test
    void whatCloudsShareKnowsNoneOfThem() {
        forbid(
                packages("pools.host", "pools.batch", "pools.vm", "pools.orchestrator"),
                packages("pools.aws", "pools.kubernetes", "pools.openstack", "pools.ucloud"));
    }

    @Test
    void noImporterKnowsAnother() {
        slices().matching("dev.sortie.importers.(*)..")
                .should()
                .notDependOnEachOther()
                .check(CLASSES);
    }

    @Test
    void onlyTheSchedulerTouchesItsState() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.sortie.scheduler..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages("scheduler.state", "scheduler.attempts", "scheduler.placement"))
                .check(CLASSES);
    }

    /** A class file holds the names of its members and all its strings, but no comment. */
    @Test
    void neitherTheServerNorItsCoreNamesAPoolTypeOrAnotherTool() throws IOException {
        var naming = new TreeSet<String>();
        for (JavaClass type : CLASSES.that(JavaClass.Predicates.resideInAnyPackage(
                packages("model", "files", "scheduler", "store", "pool", "server")))) {
            try (var in = new DataInputStream(
                    type.getSource().orElseThrow().getUri().toURL().openStream())) {
                if (constants(in).stream().anyMatch(PARTICULAR.asPredicate())) {
                    naming.add(type.getName().replaceFirst("\\$.*", ""));
                }
            }
        }
        // The Java client's documented classes keep their names.
        assertThat(naming).containsExactly("dev.sortie.model.api.NmtLaunch");
    }

    /** The texts of a class file's constant pool. */
    private static List<String> constants(DataInputStream in) throws IOException {
        in.skipNBytes(8);
        var texts = new ArrayList<String>();
        for (int left = in.readUnsignedShort() - 1; left > 0; left--) {
            switch (in.readByte()) {
                case 1 -> texts.add(in.readUTF());
                case 5, 6 -> {
                    in.skipNBytes(8);
                    left--;
                }
                case 7, 8, 16, 19, 20 -> in.skipNBytes(2);
                case 15 -> in.skipNBytes(3);
                default -> in.skipNBytes(4);
            }
        }
        return texts;
    }

    @Test
    void noClassNameIsUsedTwice() {
        List<String> names = CLASSES.stream()
                .filter(JavaClass::isTopLevelClass)
                .map(JavaClass::getSimpleName)
                .filter(it -> !it.equals("package-info"))
                .toList();
        assertThat(names.stream().filter(it -> Collections.frequency(names, it) > 1))
                .isEmpty();
    }

    @Test
    void theSchedulerHasNoInputOutputClockOrThreads() {
        noClasses()
                .that()
                .resideInAPackage("dev.sortie.scheduler..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.io..", "java.nio..", "java.net..", "java.time..", "java.util.concurrent..")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(Thread.class, System.class, Random.class)
                .check(CLASSES);
    }
}
