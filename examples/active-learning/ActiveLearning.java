import dev.sortie.client.flow.Experiment;
import dev.sortie.client.flow.Sortie;
import dev.sortie.client.flow.Submitted;
import dev.sortie.client.flow.Task;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Learns a curve that is costly to ask about. Each round trains a committee, explores for the places where its members
 * disagree, and labels those, until they agree. In this folder, with {@code sortie} on the PATH:
 *
 * <pre>java -cp "$(sortie --classpath)" ActiveLearning.java</pre>
 */
@SuppressWarnings("DefaultPackage")
public final class ActiveLearning {
    private static final double CLOSE_ENOUGH = 0.05;
    private static final int MOST_ROUNDS = 10;

    private ActiveLearning() {}

    public static void main(String[] arguments) {
        Sortie sortie = Sortie.connect();
        var labels = new ArrayList<Task.Output>();
        List<Double> wanted = List.of(0.0, 0.75, 1.5, 2.25, 3.0);
        for (int round = 1; round <= MOST_ROUNDS; round++) {
            var experiment = new Experiment("round-" + round, Path.of(""));
            for (double x : wanted) {
                labels.add(experiment
                        .add("label")
                        .run("python3 label.py")
                        .param("x", x)
                        .outputs("label.json")
                        .output("label.json"));
            }
            Task explore = experiment.add("explore").run("python3 explore.py");
            for (int neighbours : List.of(3, 4, 5)) {
                Task train = experiment
                        .add("train")
                        .run("python3 train.py")
                        .param("neighbours", neighbours)
                        .outputs("model.json");
                for (int i = 0; i < labels.size(); i++) {
                    train.input("labels/" + i + ".json", labels.get(i));
                }
                explore.input("models/" + neighbours + ".json", train.output("model.json"));
            }

            Submitted run = sortie.submit(experiment).await();
            double disagreement = run.metric(explore, "disagreement");
            System.out.printf("%s: %d labels, disagreement %.3f%n", run.id(), labels.size(), disagreement);
            if (disagreement < CLOSE_ENOUGH) {
                System.out.println("Converged.");
                return;
            }
            wanted = List.of(run.metric(explore, "first"), run.metric(explore, "second"), run.metric(explore, "third"));
        }
        throw new IllegalStateException("no agreement after " + MOST_ROUNDS + " rounds");
    }
}
