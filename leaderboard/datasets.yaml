# The data sets' names on the site, in the order of its pages.
- {label: lastfm, title: Last.fm, about: "The artists that users listen to, without users and artists of under five entries."}
- {label: ml-100k, title: MovieLens-100K, about: "Ratings of films."}
- {label: yelpchi, title: YelpCHI, about: "Ratings of Chicago's hotels and restaurants."}
- {label: gowalla, title: Gowalla, about: "The places where users have checked in."}
- {label: ml-1m, title: MovieLens-1M}
- {label: filmtrust, title: FilmTrust}
- {label: amazon-beauty, title: Amazon Beauty}
- {label: amazon-spam, title: Amazon spam reviews}
- {label: synthetic, title: A synthetic log}
