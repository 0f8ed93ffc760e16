import typer

from benchmarks.taggers import accuracy, commands, gru, kernels, pool, refits

app = typer.Typer(
    help="Measure the taggers. Each command prints Markdown tables.", add_completion=False
)
for command in (
    accuracy.accuracy,
    accuracy.models,
    pool.pool,
    refits.refits,
    commands.commands,
    kernels.kernels,
    gru.gru,
):
    app.command()(command)

if __name__ == "__main__":
    app()
