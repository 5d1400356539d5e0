"""The built-in data sets."""

from robench import Entry, hookimpl


@hookimpl
def robench_datasets() -> list[Entry]:
    return [
        Entry(
            "synthetic",
            f"{__name__}.synthetic:Synthetic",
            "A seeded log of any size, with labelled fraudsters; needs no download",
        ),
        Entry("file", f"{__name__}.file:File", "Your own log: delimited text, JSON lines or Parquet"),
        Entry("yelpchi", f"{__name__}.yelpchi:YelpChi", "Chicago hotels and restaurants, with Yelp's spam labels"),
        Entry("ml-100k", f"{__name__}.movielens:MovieLens100K", "MovieLens: 100,000 ratings of films"),
        Entry("ml-1m", f"{__name__}.movielens:MovieLens1M", "MovieLens: a million ratings of films"),
        Entry("gowalla", f"{__name__}.published_splits:Gowalla", "A million check-ins, with the papers' split"),
        Entry("gowalla-fakes", f"{__name__}.gowalla_fakes:GowallaFakes", "The fake users published with PamaCF"),
        Entry("lastfm", f"{__name__}.published_splits:LastFm", "Artists that users listen to, with the papers' split"),
        Entry("amazon-beauty", f"{__name__}.amazon_beauty:AmazonBeauty", "Purchases of beauty products, in sequence"),
        Entry("filmtrust", f"{__name__}.filmtrust:FilmTrust", "Ratings of films in half stars"),
        Entry("amazon-spam", f"{__name__}.amazon_spam:AmazonSpam", "A large catalogue, with labelled spammers"),
        Entry(
            "amazon-movies",
            f"{__name__}.amazon_reviews:AmazonMovies",
            "Movies & TV reviews, labelled by their helpful votes",
        ),
        Entry(
            "amazon-instruments",
            f"{__name__}.amazon_reviews:AmazonInstruments",
            "A small category of reviews, labelled like amazon-movies",
        ),
    ]
