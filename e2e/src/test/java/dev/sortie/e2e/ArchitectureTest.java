package dev.sortie.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.sortie");

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.sortie.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void theCommandLineAndTheClientReachTheServerOnlyOverHttp() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.sortie.cli..", "dev.sortie.client..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "dev.sortie.server..", "dev.sortie.store..", "dev.sortie.backend..", "dev.sortie.scheduler..")
                .check(CLASSES);
    }

    @Test
    void theSchedulerHasNoInputOutputClockOrThreads() {
        noClasses()
                .that()
                .resideInAPackage("dev.sortie.scheduler")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.io..", "java.nio..", "java.net..", "java.time..", "java.util.concurrent..")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(Thread.class, System.class, Random.class)
                .check(CLASSES);
    }
}
