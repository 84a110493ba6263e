/** Builds experiments in Java, submits them and reads their results.
 *
 * <pre>{@code
 * var experiment = new Experiment("sweep", Path.of("."));
 * Task data = experiment.add("prepare").run("python3 prepare.py").outputs("data.csv");
 * for (double rate : List.of(0.1, 0.01)) {
 *     experiment.add("train").run("python3 train.py").param("rate", rate).input("data.csv", data.output("data.csv"));
 * }
 * Submitted run = Sortie.connect().submit(experiment).await();
 * }</pre>
 */
@NullMarked
package dev.sortie.client.flow;

import org.jspecify.annotations.NullMarked;
